/* `memset` and `memcpy` on arrays of numbers, tables that nothing sets, elements named one by one in clauses,
   and arguments with effects. */
//@ flags: -Minfo=accel
#include "check.h"
#include <string.h>

enum { N = 37, M = 21 };

static void cleared_and_copied(int m) {
  static double a[N][M], b[N][M];
  double work[M];
#pragma acc kernels
  for (int i = 0; i < N; i++) { //~ info: Loop is parallelizable
    memset(work, 0, sizeof work);
    for (int k = 0; k <= i; k++) work[k % M] += k;
    memcpy(a[i], work, sizeof work);
  }
  double *from = &a[0][0], *to = &b[0][0];
#pragma acc parallel loop copyin(from[0:N * M]) copyout(to[0:N * M])
  for (int i = 0; i < N; i++) memcpy(&to[i * m], from + i * m, m * sizeof *to);
  for (int i = 0; i < N; i++)
    for (int k = 0; k < M; k++) CHECK_EQUAL(b[i][k], (k <= i ? k : 0) + (k + M <= i ? k + M : 0));
}

/* These run past a row, end inside an element, or change the type. */
static void odd_extents(void) {
  int square[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, copy[3][3], flat[3][3], ones[2] = {-1, -1};
  float one = 1;
  unsigned bits = 0;
#pragma acc serial copy(square, ones, bits) copyout(copy, flat)
  {
    memcpy(copy, square, sizeof square);
    memcpy(flat[0], &square[0][0], sizeof square);
    memset(square[1], 0, 2 * sizeof square[1]);
    memset(ones, 0, 5);
    memcpy(&bits, &one, sizeof bits);
  }
  for (int i = 0; i < 9; i++) {
    CHECK(copy[i / 3][i % 3] == i + 1 && flat[i / 3][i % 3] == i + 1);
    CHECK_EQUAL(square[i / 3][i % 3], i < 3 ? i + 1 : 0);
  }
  CHECK(ones[0] == 0 && ones[1] == -256 && bits == 0x3f800000);
}

static void odd_sizes(int k) {
  int own[4] = {3, 1, 1, 1}, narrow[4] = {1, 1, 1, 1};
  long double third[2] = {1.0L / 3, 1e4000L}, copy[2];
#pragma acc serial copy(own, narrow) copyin(third) copyout(copy)
  {
    memset(own, 0, own[0] * sizeof *own);
    memset(narrow, 0, (unsigned char)(k * 4));
    memcpy(copy, third, sizeof third);
  }
  for (int i = 0; i < 4; i++) CHECK(own[i] == (i == 3) && narrow[i] == (i > 0));
  CHECK(copy[0] == third[0] && copy[1] == third[1]);
}

static void element_spelled_twice(int m) {
  int sums[4] = {0};
#pragma acc parallel loop reduction(+:sums[m + 1])
  for (int i = 0; i < N; i++) {
    int at = m + 1;
    sums[at] = sums[1 + m] + i;
  }
  CHECK_EQUAL(sums[m + 1], N * (N - 1) / 2);
}

static double weight(int i) {
  static double weights[] = {0.5, 1.5, 2.5};
  static int count = 3, offset;
  return weights[i % count] + offset + (L'\x1234' - 0x1234) + (sizeof u'a' - 2);
}

static void single_elements(void) {
  double sums[3] = {1, 2, 3}, pair[2];
#pragma acc parallel loop reduction(+:sums[1], sums[0]) private(pair[0], pair[1])
  for (int i = 0; i < 999; i++) {
    pair[0] = i, pair[1] = weight(i);
    sums[0] += pair[0], sums[1] += pair[1];
  }
  CHECK(sums[0] == 1 + 999 * 499 && sums[1] == 2 + 999 * 1.5 && sums[2] == 3);
}

static int draw(int *state) { return ++*state; }
static int pair_of(int tens, int ones) { return 10 * tens + ones; }

static void order_of_arguments(void) {
  int on_host = 0, on_device = 0, result;
#pragma acc serial copyout(result)
  result = pair_of(draw(&on_device), draw(&on_device));
  CHECK_EQUAL(result, pair_of(draw(&on_host), draw(&on_host)));
}

int main(void) {
  cleared_and_copied(M);
  odd_extents();
  odd_sizes(65);
  element_spelled_twice(1);
  single_elements();
  order_of_arguments();
}
