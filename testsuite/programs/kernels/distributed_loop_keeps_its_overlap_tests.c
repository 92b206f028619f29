// A loop whose pointers overlap runs in order, also where its parts would be reshaped further once it is split.
#include "check.h"

enum { N = 64 };

static void sum_and_store(double *total, double *in, double *out, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    total[0] += in[i];
    out[i] = i;
  }
}

static void add_rows_and_store(double *sums, double *in, double *out, int times) {
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < times; k++)
      for (int j = 0; j < N; j++) sums[i * N + j] += in[i * N + j];
    for (int j = 0; j < N - 1; j++) out[i * N + j] = i + 1;
  }
}

int main(void) {
  static double line[N * N + 1], rows[N * N + N], sums[N * N];
  double total = 0;
#pragma acc data copy(line)
  sum_and_store(&total, line, line + 1, N * N);
  CHECK_EQUAL(total, (N * N - 1) * (N * N - 2) / 2);

#pragma acc data copy(rows)
  add_rows_and_store(sums, rows, rows + N, 3);
  for (int i = 0; i < N; i++) CHECK_EQUAL(sums[i * N], 3 * i);
}
