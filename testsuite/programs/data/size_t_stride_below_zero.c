// A size_t stride of -1 steps down an array, as unsigned arithmetic wraps round.
#include "check.h"
#include <stddef.h>

#define N 4000
double a[2 * N], b[N];

static void gather(double *to, const double *from, size_t n, size_t start, size_t stride) {
#pragma acc kernels
  for (size_t i = 0; i < n; i++) to[i] = from[start + i * stride];
}

static void scatter(double *to, size_t n, size_t start, size_t stride) {
  size_t at = start;
#pragma acc kernels
  for (size_t i = 0; i < n; i++) {
    to[at] = i;
    at += stride;
  }
}

static void add_first(double *x, size_t n, size_t start, size_t stride) {
#pragma acc kernels
  for (size_t i = 0; i < n; i++) x[start + (i + 1) * stride] = x[start + i * stride] + 1;
}

int main(void) {
  for (int i = 0; i < 2 * N; i++) a[i] = i;
  gather(b, a, N, N - 1, -1);
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], N - 1 - i);
  gather(b, a, N, 1, 2);
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], 1 + 2 * i);
  scatter(a, N, 2 * N - 1, -2);
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[2 * N - 1 - 2 * i], i);
  add_first(a, N, 2 * N - 1, -1);
  CHECK_EQUAL(a[N - 1], N);
}
