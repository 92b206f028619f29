// A nest that could be tiled reads its reduction's partial sums around the inner loop.
#include "check.h"

int main(int count, char **words) {
  int n = 18 + count;
  float total = 3, weights[n], gains[n][n];
  for (int k = 0; k < n; k++) weights[k] = k % 2;
#pragma acc kernels loop independent gang collapse(2) reduction(+:total)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float before = total;
#pragma acc loop independent reduction(+:total)
      for (int k = 0; k < n; k++) total += weights[k];
      gains[i][j] = total - before;
    }
  CHECK(total == 3 + 9 * n * n && gains[0][0] == 9 && gains[n - 1][n - 1] == 9);
}
