// A long sequential loop around a sparse matrix's rows is one launch, and a short one is a launch for each row.
//@ env: ACC_NOTIFY=1
//@ [nvidia emulate] stderr: launch kernel ... function=solve line=13 ... grid=1
//@ [nvidia emulate] stderr: launch kernel ... function=solve_few line=28
//@ [nvidia emulate] stderr-not: launch kernel ... function=solve line=15
#include "check.h"

#define SOLVE_DATA copyin(start[0:n + 1], column[0:start[n]]) copy(x[0:n])

static void solve(int n, const int *restrict start, const int *restrict column, long *restrict x) {
#pragma acc kernels SOLVE_DATA
  {
    for (int i = 0; i < n; i++) {
      long sum = 0;
      for (int k = start[i]; k < start[i + 1]; k++) sum += x[column[k]];
      x[i] = (x[i] + sum) % 1009;
    }
  }
}

static void solve_few(int n, const int *restrict start, const int *restrict column, long *restrict x) {
#pragma acc kernels SOLVE_DATA
  {
    for (int i = 0; i < n; i++) {
      long sum = 0;
      int first = start[i];
      int end = start[i + 1];
      for (int k = first; k < end; k++) sum += x[column[k]];
      x[i] = (x[i] + sum) % 1009;
    }
  }
}

enum { ROWS = 10007, FEW = 7 };
static int start[ROWS + 1], column[3 * ROWS];
static long x[ROWS], few[FEW], want[ROWS];

int main(void) {
  for (int i = 0; i < ROWS; i++) {
    start[i + 1] = start[i] + i % 4;
    x[i] = want[i] = i % 17;
    for (int k = start[i]; k < start[i + 1]; k++) {
      column[k] = (i - 1) / (k - start[i] + 1);
      want[i] += want[column[k]];
    }
    want[i] %= 1009;
  }
  for (int i = 0; i < FEW; i++) few[i] = x[i];
  solve(ROWS, start, column, x);
  solve_few(FEW, start, column, few);
  for (int i = 0; i < ROWS; i++) CHECK_EQUAL(x[i], want[i]);
  for (int i = 0; i < FEW; i++) CHECK_EQUAL(few[i], want[i]);
}
