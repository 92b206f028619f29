// A private scalar that the loop's initialisation sets has that value in every iteration.
#include "check.h"

int main(void) {
  double a[100], h;
  int i;
#pragma acc parallel loop private(h) copyout(a)
  for (h = 0.5, i = 0; i < 100; i++) a[i] = h * i;
  for (i = 0; i < 100; i++) CHECK_EQUAL(a[i], 0.5 * i);
}
