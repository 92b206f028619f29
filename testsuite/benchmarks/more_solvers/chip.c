/* A chip's temperature under its power map. The stencil clamps its subscripts at the edges. */
#include "../common/benchmark.h"

static void warm(int n, int m, float *restrict u, float *restrict v, const float *restrict power) {
  for (int step = 0; step < 80; step++) {
#pragma acc parallel loop collapse(2) present(u[0:n * m], v[0:n * m], power[0:n * m])
#pragma omp parallel for
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++) {
        int west = i > 0 ? i - 1 : 0, east = i < n - 1 ? i + 1 : i, south = j > 0 ? j - 1 : 0, north = j < m - 1 ? j + 1 : j;
        v[j * n + i] = 0.19f * (u[j * n + west] + u[j * n + east] + u[south * n + i] + u[north * n + i] + u[j * n + i]) + 0.05f * power[j * n + i];
      }
    float *old = u;
    u = v, v = old;
  }
}

int main(void) {
  int n = 8192 / SHRINK, m = 6000 / SHRINK;
  long cells = (long)n * m;
  float *u = malloc(cells * sizeof *u), *v = malloc(cells * sizeof *v), *power = malloc(cells * sizeof *power);
  double ms, sum = 0;
  FILL(u, cells, 1);
  FILL(power, cells, 2);
#pragma acc data copy(u[0:cells]) create(v[0:cells]) copyin(power[0:cells])
  TIME(ms, warm(n, m, u, v, power));
  CHECKSUM(sum, u, cells);
  report("chip", ms, sum);
}
