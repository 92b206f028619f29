/* Laplace's equation, with the largest change found in the loop that copies back. */
#include "../common/benchmark.h"

static double solve(int n, double (*restrict a)[n], double (*restrict next)[n]) {
  double change = 1;
  for (int iteration = 0; change > 1e-9 && iteration < 70; iteration++) {
#pragma acc kernels present(a[0:n], next[0:n])
#pragma omp parallel for
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) next[j][i] = a[j][i] + 0.2 * (a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i] - 4 * a[j][i]);
    change = 0;
#pragma acc kernels present(a[0:n], next[0:n])
#pragma omp parallel for reduction(max:change)
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) {
        change = fmax(change, fabs(next[j][i] - a[j][i]));
        a[j][i] = next[j][i];
      }
  }
  return change;
}

int main(void) {
  int n = 5003 / SHRINK;
  long cells = (long)n * n;
  double *a = malloc(cells * sizeof *a), *next = malloc(cells * sizeof *next), ms, change, sum = 0;
  FILL(a, cells, 1);
#pragma acc data copy(a[0:cells]) create(next[0:cells])
  TIME(ms, change = solve(n, (void *)a, (void *)next));
  CHECKSUM(sum, a, cells);
  report("sheet", ms, sum * (1 + change));
}
