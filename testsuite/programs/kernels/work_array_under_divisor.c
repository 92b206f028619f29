// An array that a loop sets only where a divisor is not zero keeps its values where it is.
//@ flags: -w
#include "check.h"

#define N 4000
static double a[N];

int main(void) {
  volatile int never = 0;
  int every = never;
  double t[2] = {1, 2};
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    if (every) {
      if (i % every == 0) t[0] = i;
      else t[0] = -i;
    }
    a[i] = t[0];
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], 1);
  return 0;
}
