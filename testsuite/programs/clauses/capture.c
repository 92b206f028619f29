// `capture` gives data a copy of its own on every target, the host's cores included.
//@ unchecked: it reads stale values on purpose, to see what was copied
#include "check.h"
#include <openacc.h>

enum { N = 37 };

int main(void) {
  int a[N], b[N], out[N], scale = 3, *rows[2] = {a, b};
  for (int i = 0; i < N; i++) a[i] = i, b[i] = -1;
#pragma acc data copyin(capture : a, scale) copyout(capture, zero : b)
  {
    for (int i = 0; i < N; i++) a[i] = 100;
    scale = 0;
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < N; i++) out[i] = b[i] += scale * a[i]; //~ warning: does not copy it back before
    for (int i = 0; i < N; i++) CHECK(out[i] == 3 * i && b[i] == -1);
#pragma acc update self(a[2:3])
    CHECK(a[1] == 100 && a[2] == 2 && a[4] == 4 && a[5] == 100);
    int *copy = acc_deviceptr(a);
#pragma acc host_data use_device(a)
    CHECK(a == copy);
    CHECK(a != copy);
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], 3 * i);

#pragma acc parallel loop copyin(capture : rows[0:2][0:N]) copyout(out)
  for (int i = 0; i < N; i++) out[i] = ++rows[1][i];
  for (int i = 0; i < N; i++) CHECK(out[i] == 3 * i + 1 && b[i] == 3 * i);
}
