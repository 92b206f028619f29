// A clause on an inner loop does not make a reduction of a scalar that the loop around it sets or reads.
//@ flags: -w
#include "check.h"

#define N 100
static double x[N], y[N];

static void scale(int is_measured, int n) {
  double factor = 5;
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    if (is_measured) {
      factor = 0;
#pragma acc loop vector reduction(+:factor)
      for (int j = 0; j < n; j++) factor += x[j];
    }
    y[i] = factor;
  }
}

static double running_total(int n) {
  double total = 5;
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
#pragma acc loop vector reduction(+:total)
    for (int j = 0; j < n; j++) total += x[j];
    y[i] = total;
  }
  return total;
}

static double last_row(int n) {
  double row = 7;
#pragma acc kernels loop independent
  for (int i = 0; i < n; i++) {
    if (x[i] > 0) row = i;
    y[i] = 0;
    if (x[i] > 0) {
#pragma acc loop reduction(+:row)
      for (int j = 0; j < n; j++) row += x[j];
      y[i] = row;
    }
  }
  return row;
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = 1;
  scale(1, N);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], N);
  scale(0, N);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], 5);
  CHECK_EQUAL(running_total(N), 5 + N * N);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], 5 + (i + 1) * N);
  CHECK_EQUAL(last_row(N), N - 1 + N);
  return 0;
}
