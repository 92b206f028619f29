// A region reads the value that an earlier one gave a scalar through a pointer that was set on the device.
#include "check.h"

enum { N = 64 };
int a[N], b[N];

int main(void) {
  struct { int *count; } state = {0};
  int n = 1;
#pragma acc data copy(n) create(state)
  {
#pragma acc serial
    state.count = &n;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] = n;
#pragma acc serial
    *state.count = 5;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] = n;
  }
  CHECK_EQUAL(n, 5);
  CHECK_EQUAL(a[0], 1);
  CHECK_EQUAL(b[0], 5);
}
