// A private scalar that the loop's initialisation sets leaves the original as it was.
#include "check.h"

int main(void) {
  double a[100], t = 0;
  int i, j = 0;
#pragma acc data copy(t)
#pragma acc parallel loop private(t) copyout(a)
  for (i = 0, t = 0; i < 100; i++) t = i, a[i] = t;
  CHECK_EQUAL(t, 0);
#pragma acc kernels loop independent private(j) copyout(a)
  for (i = 0, j = 0; i < 100; i++) j = 2 * i, a[i] = j;
  CHECK_EQUAL(j, 0);
  CHECK_EQUAL(a[99], 198);
}
