// Computed subscripts, temporaries and induction variables: each loop gets the verdict that it deserves, and
// the serial answer either way.
#include "check.h"

enum { N = 37, M = 23, CELLS = 2048 };
static long a[CELLS], b[CELLS], want[CELLS];

static void reset(void) {
  for (int i = 0; i < CELLS; i++) want[i] = a[i] = i * 7 % 31, b[i] = i * 5 % 17;
}

static void compare(void) {
  for (int i = 0; i < CELLS; i++) CHECK_EQUAL(a[i], want[i]);
  reset();
}

static void padded(int n, int m, long *restrict out, const long *restrict in) {
#pragma acc kernels
  for (int i = 1; i <= n; i++) {  //~ info: Loop is parallelizable
  //~| no-info: Run-time test
    int row = i * (m + 2);
    for (int j = 1; j <= m; j++) {  //~ info: Loop is parallelizable
      int at = row + j;
      out[at] = in[at - 1] + in[at + m + 2];
    }
  }
}

static void leading(int n, int m, int length, long *restrict out) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {  //~ info: Run-time test generated ... the subscripts of 'out' may repeat
    long *row = &out[i * length];
    for (int j = 0; j < m; j++) row[j] = row[j] * 2 + i;
  }
}

static void counted(int n, int m, long *restrict out, const long *restrict in, int *end) {
  int k = 3;
#pragma acc kernels
  for (int i = 0; i < n; i++)  //~ info: Loop is parallelizable
    for (int j = 0; j < m; j++) out[k++] = *in++ + j;  //~ info: Loop is parallelizable
  *end = k;
}

static void flattened(int n, int m, long *restrict out, const long *restrict in) {
#pragma acc kernels
  for (int at = 0; at < n * m; at++) {  //~ info: Loop is parallelizable
    int i = at / m, j = at % m;
    out[i * m + j] = in[j * n + i];
  }
}

static void triangle(int n, long *restrict square) {
#pragma acc kernels
  for (int i = 0; i < n; i++)  //~ info: Loop is parallelizable
    for (int j = 0; j < i; j++) square[i * n + j] = square[j * n + i];  //~ info: Loop is parallelizable
}

static void strided(int n, int by, long *restrict x) {
#pragma acc kernels
  {
    for (int i = 1; i < n; i += 2) x[i] = x[i - 1] + x[i + 1];  //~ info: Loop is parallelizable
    for (int i = 0; i < n; i++) x[100 + i] += x[100 + i + by];  //~ info: Run-time test generated
  }
}

// The loop along a row does not choose the rows.
static void eliminate(int n, int length, long *restrict cells) {
#pragma acc kernels
  for (int k = 0; k < n; k++)  //~ info: Loop carried dependence of 'cells'
    for (int i = 0; i < n; i++)  //~ info: Loop is parallelizable
      if (i != k)
        for (int j = k; j < n; j++)  //~ info: Loop is parallelizable
          cells[i * length + j] = (cells[i * length + j] - cells[k * length + j]) % 100;
}

static void periodic_edges(int n, long *restrict cells) {
#pragma acc kernels
  for (int j = 0; j < n; j++) {  //~ info: Loop is parallelizable
  //~| no-info: Run-time test
    cells[j] = cells[(n - 2) * n + j];
    cells[(n - 1) * n + j] = cells[n + j];
  }
}

static void fixed_rows(void) {
  for (int length = M - 3; length <= M; length += 3) {
    eliminate(M, length, a);
    for (int k = 0; k < M; k++)
      for (int i = 0; i < M; i++)
        for (int j = k; j < M && i != k; j++) want[i * length + j] = (want[i * length + j] - want[k * length + j]) % 100;
    compare();
  }
  periodic_edges(N, a);
  for (int j = 0; j < N; j++) want[j] = want[(N - 2) * N + j], want[(N - 1) * N + j] = want[N + j];
  compare();
}

int main(void) {
  reset();
  padded(N, M, a, b);
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= M; j++) want[i * (M + 2) + j] = b[i * (M + 2) + j - 1] + b[(i + 1) * (M + 2) + j];
  compare();

  for (int length = M - 2; length <= M + 2; length += 2) {
    leading(N, M, length, a);
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++) want[i * length + j] = want[i * length + j] * 2 + i;
    compare();
  }

  int end;
  counted(N, M, a, b, &end);
  for (int i = 0; i < N * M; i++) want[3 + i] = b[i] + i % M;
  CHECK_EQUAL(end, 3 + N * M);
  compare();

  flattened(N, M, a, b);
  for (int i = 0; i < N * M; i++) want[i] = b[i % M * N + i / M];
  compare();

  triangle(N, a);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < i; j++) want[i * N + j] = want[j * N + i];
  compare();

  int offsets[] = {0, 1, -1, N - 1, N, -N};
  for (int t = 0; t < 6; t++) {
    strided(N, offsets[t], a);
    for (int i = 1; i < N; i += 2) want[i] = want[i - 1] + want[i + 1];
    for (int i = 0; i < N; i++) want[100 + i] += want[100 + i + offsets[t]];
    compare();
  }
  fixed_rows();
  return 0;
}
