// A later gang loop sees what an earlier one stored through another entry of a table that leads to the same row.
#include "check.h"

#define N 4000
static int row[N];
static double reversed[N];

static void fill_and_reverse(int **fields, double *restrict out, int n) {
#pragma acc parallel
  {
#pragma acc loop
    for (int i = 0; i < n; i++) fields[0][i] = i;
#pragma acc loop
    for (int i = 0; i < n; i++) out[i] = fields[1][n - 1 - i];
  }
}

int main(void) {
  int *fields[2] = {row, row};
  fill_and_reverse(fields, reversed, N);
  for (int i = 0; i < N; i++) CHECK_EQUAL(reversed[i], N - 1 - i);
  return 0;
}
