/* Heat along a rod, in one dimension. */
#include "../common/benchmark.h"

static void conduct(int n, double *u, double *v) {
  for (int step = 0; step < 120; step++) {
#pragma acc parallel loop present(u[0:n], v[0:n])
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) v[i] = u[i] + 0.3 * (u[i - 1] - 2 * u[i] + u[i + 1]);
    double *old = u;
    u = v, v = old;
  }
}

int main(void) {
  int n = 20000003 / SHRINK / SHRINK;
  double *u = malloc(n * sizeof *u), *v = malloc(n * sizeof *v), ms, sum = 0;
  FILL(u, n, 1);
  FILL(v, n, 1);
#pragma acc data copy(u[0:n]) copyin(v[0:n])
  TIME(ms, conduct(n, u, v));
  CHECKSUM(sum, u, n);
  report("rod", ms, sum);
}
