// Inside a loop that makes a scalar private, a reduction clause further out says nothing of that scalar.
#include "check.h"

#define N 50
static double x[N], greatest[N][4];

static double count_rows(int n) {
  double s = 2;
#pragma acc parallel loop gang reduction(+:s)
  for (int i = 0; i < n; i++) {
#pragma acc loop worker private(s)
    for (int j = 0; j < 4; j++) {
      s = j;
#pragma acc loop vector
      for (int k = 0; k < n; k++)
        if (x[k] > s) s = x[k];
      greatest[i][j] = s;
    }
    s += 1;
  }
  return s;
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = i % 3;
  count_rows(N);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < 4; j++) CHECK_EQUAL(greatest[i][j], j > 2 ? j : 2);
  return 0;
}
