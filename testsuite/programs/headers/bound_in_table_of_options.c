// A loop stays parallel, with no warning, although its function keeps a pointer to its bound.
#include "check.h"

static void parse(int **options) { *options[0] = 100, *options[1] = 50; }

int main(void) {
  int n, m, *options[] = {&n, &m};
  parse(options);
  int *cells = malloc(n * m * sizeof *cells);
#pragma acc kernels copyout(cells[0 : n * m])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) cells[i * m + j] = j;
  CHECK_EQUAL(cells[n * m - 1], m - 1);
}
