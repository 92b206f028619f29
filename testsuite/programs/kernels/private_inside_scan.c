// A loop inside a scan keeps the copies that its private clause asks for.
#include "check.h"

#define N 20000
static double x[N], z[N][4], work[8];
static int order[8];

static void spread(int n, int m) {
  double s = 0;
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    s += x[i];
#pragma acc loop independent private(work)
    for (int j = 0; j < 4; j++) {
      for (int k = 0; k < m; k++) work[k] = s + j + k;
      z[i][j] = work[order[j]];
    }
  }
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = 1;
  for (int k = 0; k < 8; k++) order[k] = 7 - k;
  spread(N, 8);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < 4; j++) CHECK_EQUAL(z[i][j], i + 8);
  return 0;
}
