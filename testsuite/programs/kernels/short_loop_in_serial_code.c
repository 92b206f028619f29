// A short sum inside a loop that runs in order sees a scalar that an earlier loop set beside its stores.
//@ flags: -w
#include "check.h"

enum { N = 7 };

int main(void) {
  int cells[N][N] = {{1}}, out[N], scale, sum;
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    scale = 0;
    for (int k = 0; k < N; k++) {
      scale += cells[k][i] + 1;
      cells[i][k] = 0;
    }
    sum = 0;
    for (int k = 19; k > 1; k -= 2) sum += scale;
    out[i] = sum;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], 9 * (N + (i == 0)));
  CHECK_EQUAL(sum, 9 * N);
}
