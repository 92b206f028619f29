// Conditions and subscripts that are not what exact arithmetic would make of them.
#include "check.h"

enum { N = 301 };

static void carries(int n, const unsigned *x, const unsigned *y, int *carry, int *count) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {  //~ warning: one GPU thread
    unsigned first = x[i], second = y[i], sum = first + second;
    if (sum < first) carry[i] = 1, count[i / 400] = count[i / 400] * 3 % 7 + 1;
  }
}

static void signs(int n, const unsigned *x, const unsigned long *wide, int *negative, int *low) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    if ((int)x[i] < 0) negative[i] = 1;
    if ((int)wide[i] < 0) low[i] = 1;
  }
}

static void hashes(unsigned n, int *slots) {
#pragma acc kernels
  for (unsigned i = 0; i < n; i++) slots[i * 16000057u >> 26] = slots[i * 16000057u >> 26] * 3 % 11 + i;  //~ warning: one GPU thread
}

static void guarded_quotients(int n, int period, const int *in, int *restrict out, int *restrict marks) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    out[i] = in[period > 0 ? i % period : 0];
    if (period == 0 || i / period > 2) marks[i] = 1;
  }
}

// Neither array may be taken to be written in full.
static void conditional_fills(int n, int a, int b, int c, unsigned kind, const int *in, int *some, int *none) {
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    if (a == 1 || b == 2 || c == 3 || in[i] == 0) some[i] = 1;
    if (kind - 1 < 5) none[i] = 1;
  }
}

static void widened_wrap(unsigned n, long limit, int *out) {
#pragma acc kernels
  for (unsigned i = 0; i < n; i++)
    if (i - 1 >= limit) out[i] = 1;
}

static int *filled(int value) {
  int *array = malloc(N * sizeof *array);
  for (int i = 0; i < N; i++) array[i] = value;
  return array;
}

int main(void) {
  unsigned x[N], y[N];
  unsigned long wide[N];
  int want = 0, *first = filled(0), *second = filled(0), *in = filled(7);
  for (int i = 0; i < N; i++) x[i] = i % 2 ? -5 : 5, y[i] = 9, wide[i] = i % 3 ? 1 : 3ul << 30, in[i] = i % 4 + 7 * !i;
  carries(N, x, y, first, second);
  for (int i = 0; i < N; i++) CHECK_EQUAL(first[i], i % 2);
  for (int i = 1; i < N; i += 2) want = want * 3 % 7 + 1;
  CHECK_EQUAL(second[0], want);

  signs(N, x, wide, first = filled(0), second = filled(0));
  for (int i = 0; i < N; i++) CHECK(first[i] == i % 2 && second[i] == !(i % 3));

  hashes(N, first = filled(0)), second = filled(0);
  for (unsigned i = 0; i < N; i++) second[i * 16000057u >> 26] = second[i * 16000057u >> 26] * 3 % 11 + i;
  for (int i = 0; i < N; i++) CHECK_EQUAL(first[i], second[i]);

  guarded_quotients(N, 0, in, first = filled(0), second = filled(0));
  for (int i = 0; i < N; i++) CHECK(first[i] == 7 && second[i] == 1);

  conditional_fills(N, 0, 0, 0, 0, in, first = filled(4), second = filled(4));
  for (int i = 0; i < N; i++) CHECK(first[i] == (in[i] ? 4 : 1) && second[i] == 4);

  widened_wrap(N, N - 3, first = filled(0));
  for (int i = 0; i < N; i++) CHECK_EQUAL(first[i], i == 0 || i > N - 3);
  return 0;
}
