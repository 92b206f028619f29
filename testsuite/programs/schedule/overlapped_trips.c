// Sequential loops whose trips start together, with every count of trips left over, and some that must not.
//@ env: ACC_NOTIFY=1
//@ [emulate nvidia] stderr: function=few_long_rows ... grid=3 block=16x16
#include "check.h"
#include <stdlib.h>
#include <string.h>

#define N 67
#define MOST 12
static double a[MOST][N], b[MOST][N], want[MOST][N];

static void fill(void) {
  for (int at = 0; at < MOST * N; at++) a[at / N][at % N] = 1 + at * 7 % 5, b[at / N][at % N] = at % 3;
  memcpy(want, b, sizeof b);
}

// Runs the body for each column, in a region on `b` and then on the host on `want`.
#define COLUMNS(...)                                                  \
  fill();                                                             \
  _Pragma("acc parallel loop copyin(a) copy(b)")                      \
  for (int i = 0; i < N; i++) { __VA_ARGS__ }                         \
  for (int i = 0; i < N; i++) { double(*b)[N] = want; __VA_ARGS__ }   \
  CHECK(!memcmp(b, want, sizeof b))

static void sweeps(int levels, int stride) {
  COLUMNS(double work[levels + 1], s = 1;
          for (int k = levels - 1; k >= 0; k--) work[k] = s = a[k][i] / (1 + s);
          for (int k = 0; k < levels; k++) b[k][i] = s = (b[k][i] + s) / work[k];);
  // Loads of what this trip or an earlier one has stored.
  COLUMNS(for (int k = 2; k < levels; k++) b[k][i] = b[k - 2][i] / a[k][i];);
  COLUMNS(for (int k = 0; k < levels; k++) b[k * stride][i] = 1 + b[k * stride][i] / a[k][i];);
  COLUMNS(double s = 0; for (int k = 0; k < levels; k++) {
    if (a[k][i] > 2) b[k][i] = s + 4;
    s += b[k][i];
  } b[0][i] = s;);
  COLUMNS(int at = 0; for (int k = 0; k < levels; k++) at = b[k][i] = a[(k + at) % MOST][i] / 2;);
}

static void searches(int centres, int rank) {
  COLUMNS(double least = 1e9; for (int c = 0; c < centres; c++) {
    double distance = 0;
    for (int d = 0; d < rank; d++) distance += (a[d][i] - a[d][c]) * (a[d][i] - a[d][c]);
    if (distance < least) least = distance;
    b[c][i] = least + distance;
  });
  // The next trip's sum reads the store, or the scalar.
  COLUMNS(for (int c = 0; c < centres; c++) {
    double sum = 0;
    for (int d = 0; d < rank; d++) sum += b[d][i];
    b[c][i] = sum + c;
  });
  COLUMNS(double last = 0; for (int c = 0; c < centres; c++) {
    double sum = 0;
    for (int d = 0; d < rank; d++) sum += a[d][i] + last;
    b[c][i] = last = sum - c;
  });
}

// The order of the terms decides the sum.
static void few_long_rows(int rows, int n) {
  float *x = malloc(rows * n * sizeof *x), *restrict y = calloc(rows, sizeof *y);
  int positive = 0;
  for (int at = 0; at < rows * n; at++) x[at] = (at % 7 - 2) * (at % 11 ? 0.1f : 1e4f);
#pragma acc parallel loop copyin(x[0:rows * n]) copy(y[0:rows]) reduction(+:positive)
  for (int r = 0; r < rows; r++) {
    float sum = r;
#pragma acc loop seq
    for (int k = 0; k < n; k++) sum += x[r * n + k];
    y[r] += sum;
    positive += sum > 0;
  }
  for (int r = 0; r < rows; r++) {
    float sum = r;
    for (int k = 0; k < n; k++) sum += x[r * n + k];
    CHECK_EQUAL(y[r], sum);
    positive -= sum > 0;
  }
  CHECK_EQUAL(positive, 0);
}

int main(void) {
  for (int trips = 0; trips < 10; trips++) sweeps(trips, trips % 2), searches(trips, 5);
  few_long_rows(37, 301), few_long_rows(16, 256), few_long_rows(1, 513);
}
