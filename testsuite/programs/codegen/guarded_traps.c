/* With traps on, nothing that the source guards is computed ahead of its guard, and a maximum raises nothing. */
//@ flags: -Ktrap=fp
#include "check.h"

enum { N = 1003 };

int main(int count, char **words) {
  static double x[N], y[N];
  double zero = count - 1;
  int none = count - 1;
  (void)words;
  for (int i = 0; i < N; i++) x[i] = i % 5 - 2;

#pragma acc parallel loop copyin(x) copyout(y)
  for (int i = 0; i < N; i++) {
    y[i] = x[i] != 0 ? 1 / x[i] : 0;
    if (x[i] > 0) y[i] += sqrt(x[i]);
#pragma acc loop seq
    for (int k = 0; k < none; k++) y[i] += 1 / zero;
  }

  for (int i = 0; i < N; i++) CHECK_CLOSE(y[i], (x[i] != 0 ? 1 / x[i] : 0) + (x[i] > 0 ? sqrt(x[i]) : 0), 1e-15);
  double most = -9;
#pragma acc kernels copyin(x)
  for (int i = 0; i < N; i++) most = fmax(most, x[i]);
  CHECK(most == 2);
  return 0;
}
