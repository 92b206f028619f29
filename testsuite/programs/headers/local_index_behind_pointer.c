// A pointer to a loop's index that was set before the loop shows each trip's value, and then the last.
#include "check.h"

enum { N = 64 };
int a[N + 1], b[N];

int main(void) {
#pragma acc serial copy(a)
  {
    int j, *at = &j;
    for (j = 0; j < N; j++) a[j] = *at;
    a[N] = *at;
  }
#pragma acc kernels copy(b)
  {
    int j;
    struct { int *at; } cursor = {&j};
    for (j = 0; j < N; j++) b[j] = *cursor.at + 2;
  }
  for (int i = 0; i <= N; i++) CHECK_EQUAL(a[i], i);
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], i + 2);
}
