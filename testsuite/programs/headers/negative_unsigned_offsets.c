// An unsigned offset may stand for a negative number: in 64 bits, through an `int`, and in a test of bounds.
//@ flags: -w
#include "check.h"

#define N 4000
static double x[N], y[N];

static void count_wide(double *a, size_t n, size_t back) {
#pragma acc kernels
  for (size_t i = 1; i < n; i++) a[i] = a[i + back] + 1;
}

static void count_cast(double *a, int n, unsigned back) {
#pragma acc kernels
  for (int i = 1; i < n; i++) a[i] = a[i + (int)back] + 2;
}

static void count_assigned(double *a, int n, unsigned back) {
#pragma acc kernels
  for (int i = 1; i < n; i++) {
    int j = i + back;
    a[i] = a[j] + 3;
  }
}

static void shift(double *to, const double *from, unsigned n, unsigned back) {
#pragma acc kernels
  for (unsigned i = 0; i < n; i++)
    if (i + back < n) to[i] = from[i + back];
}

static void shift_wide(double *to, const double *from, size_t n, size_t back) {
#pragma acc kernels
  for (size_t i = 0; i < n; i++)
    if (i + back < n) to[i] = from[i + back];
    else to[i] = -3;
}

int main(void) {
  volatile int back = -1;
  count_wide(x, N, back);
  for (int i = 0; i < N; i++) CHECK_EQUAL(x[i], i);
  count_cast(x, N, back);
  for (int i = 0; i < N; i++) CHECK_EQUAL(x[i], 2 * i);
  count_assigned(x, N, back);
  for (int i = 0; i < N; i++) CHECK_EQUAL(x[i], 3 * i);
  shift(y, x, N, back);
  for (int i = 1; i < N; i++) CHECK_EQUAL(y[i], 3 * (i - 1));
  shift_wide(y, x, N, back);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], 3 * (i - 1));
  return 0;
}
