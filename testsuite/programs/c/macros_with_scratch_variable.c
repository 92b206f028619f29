// Two uses of a macro that works through a static variable, as Numerical Recipes' do, each keep their own value.
//@ flags: -w
#include "check.h"

static double sqrarg;
#define SQR(a) ((sqrarg = (a)) == 0.0 ? 0.0 : sqrarg * sqrarg)

int main(void) {
  double sum[100], rest[100];
#pragma acc kernels copyout(sum, rest)
  for (int i = 0; i < 100; i++) {
    sum[i] = SQR(i) + SQR(i + 1);
    rest[i] = fmod(SQR(i), SQR(3));
  }
  for (int i = 0; i < 100; i++) {
    CHECK_EQUAL(sum[i], i * i + (i + 1) * (i + 1));
    CHECK_EQUAL(rest[i], i * i % 9);
  }
}
