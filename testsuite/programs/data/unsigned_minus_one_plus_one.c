// An unsigned -1 gives 0 when 1 is added, in a subscript or a bound, whether it is the host's or the region's own.
//@ flags: -w
#include "check.h"
#include <stddef.h>

#define N 500
double a[N + 2], b[N];
long table[7][3];

static void spread(const double *from, unsigned before) {
#pragma acc kernels
  for (int i = 0; i < N; i++) b[i] = from[before + 1];
}

static void add_after(double *to, unsigned before) {
#pragma acc kernels
  for (unsigned i = before + 1; i < N; i++) to[i] += b[i];
}

static void add_first(size_t before) {
#pragma acc kernels
  for (size_t i = before + 1; i < N; i++) a[i] += a[0];
}

static void clear_up_to(double *to, unsigned last) {
#pragma acc kernels
  for (unsigned i = 0; i < last + 1; i++) to[i] = 0;
}

static long sum_rows(size_t start, int n) {
  long sums[2] = {0, 0};
#pragma acc kernels
  for (int i = 0; i < 2; i++) {
    size_t at = start + i;
    while (at != start + 6 + i) {
      for (int k = (int)(at + 9); k < n; k++) sums[i] += table[(int)(at + 9)][k % 3];
      at += 2;
    }
  }
  return sums[0] + sums[1];
}

int main(void) {
  for (int i = 0; i < N + 2; i++) a[i] = i + 1;
  spread(a, -1);
  CHECK_EQUAL(b[N - 1], 1);
  add_after(a, -1);
  CHECK_EQUAL(a[0], 2);
  add_first(-1);
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], i ? i + 6 : 4);
  clear_up_to(a, -1);
  CHECK_EQUAL(a[0], 4);
  clear_up_to(a, 1);
  CHECK_EQUAL(a[0] + a[1] + a[2], 8);
  for (int i = 0; i < 21; i++) table[i / 3][i % 3] = 1;
  CHECK_EQUAL(sum_rows(-9, 5), 5 + 4 + 3 + 2 + 1);
}
