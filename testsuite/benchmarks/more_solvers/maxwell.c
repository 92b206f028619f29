/* Light on a staggered 2-D grid: a region for each magnetic component, then one for the electric field. */
#include "../common/benchmark.h"

static void propagate(int n, double *e, double *hx, double *hy) {
  for (int step = 0; step < 20; step++) {
#pragma acc parallel loop collapse(2) present(e[0:n * n], hx[0:n * n])
#pragma omp parallel for
    for (int j = 0; j < n - 1; j++)
      for (int i = 0; i < n; i++) hx[j * n + i] -= 0.5 * (e[(j + 1) * n + i] - e[j * n + i]);
#pragma acc parallel loop collapse(2) present(e[0:n * n], hy[0:n * n])
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n - 1; i++) hy[j * n + i] += 0.5 * (e[j * n + i + 1] - e[j * n + i]);
#pragma acc parallel loop collapse(2) present(e[0:n * n], hx[0:n * n], hy[0:n * n])
#pragma omp parallel for
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++)
        e[j * n + i] += 0.5 * (hy[j * n + i] - hy[j * n + i - 1] - hx[j * n + i] + hx[(j - 1) * n + i]);
  }
}

int main(void) {
  int n = 5003 / SHRINK, count = n * n;
  double *NEW(e, count), *NEW(hx, count), *NEW(hy, count), ms, sum = 0;
  FILL(e, count, 1);
#pragma acc data copy(e[0:count]) copyin(hx[0:count], hy[0:count])
  TIME(ms, propagate(n, e, hx, hy));
  CHECKSUM(sum, e, count);
  report("maxwell", ms, sum);
}
