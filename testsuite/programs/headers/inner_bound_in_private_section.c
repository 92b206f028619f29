// After a nest, the inner index has the bound that the last iteration read from its private section.
#include "check.h"
#include <stdlib.h>

enum { N = 64 };
double a[N][N];

int main(void) {
  int j = -1, *work = calloc(2, sizeof(int));
#pragma acc kernels
#pragma acc loop independent private(work[0:2])
  for (int i = 0; i < N; i++) {
    work[0] = i / 2 + 1;
    for (j = 0; j < work[0]; j++) a[i][j] = 1;
  }
  CHECK_EQUAL(j, N / 2);
  CHECK(a[N - 1][N / 2 - 1] == 1);
  free(work);
}
