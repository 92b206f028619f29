// The last iteration that sets a scalar gives it its value, whatever its type.
#include "check.h"
#include <complex.h>

int main(int count, char **words) {
  int n = 899 + count, x[900], at;
  double complex z = 0;
  long double wide = 0;
  for (int i = 0; i < n; i++) x[i] = i % 7;
#pragma acc parallel loop copy(z, wide)
  for (int i = 0; i < n; i++)
    if (x[i] == 5) z = CMPLX(i, -1), wide = i / 3.0L;
#pragma acc kernels copy(at)
  {
    int *last = x;
#pragma acc loop independent
    for (int i = 0; i < n; i++)
      if (x[i] == 5) last = x + i;
    at = last - x;
  }
  CHECK(z == CMPLX(894, -1) && wide == 298 && at == 894);
}
