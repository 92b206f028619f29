// Steps that run in one pass round as single steps do, which shows where a GPU fuses products with sums.
//@ targets: nvidia emulate
//@ unchecked: it repeats each loop many times
//@ variant: single -DT=float
//@ variant: double -DT=double
#include "check.h"
#include <math.h>
#include <openacc.h>
#include <string.h>

static int n, m, is_stepwise;
static double residuals;

#define CELLS(...) \
  _Pragma(#__VA_ARGS__) \
  for (int j = 1; j < m - 1; j++) \
    for (int i = 1; i < n - 1; i++)
#define AT(array, x, y) array[(j + (y)) * n + i + (x)]
#define U(x, y) AT(u, x, y)
#define NEXT { if (is_stepwise) acc_wait_all(); T *old = u; u = v, v = old; }

#define SOLVER(name, value) \
  static void name(T *u, T *v, const T *f, T a, T b) { \
    for (int t = 0; t < 24; t++) { \
      CELLS(acc parallel loop collapse(2) present(u, v, f)) AT(v, 0, 0) = value; \
      NEXT \
    } \
  }

SOLVER(scaled, a * (U(-1, 0) + U(1, 0) + U(0, -1) + U(0, 1)))
SOLVER(negated, -(a * (U(-1, 0) - U(1, 0) + U(0, -1) + U(0, 1))))
SOLVER(weighted, a * U(0, 0) + b * U(-1, 0) + b * U(1, 0) + a * U(0, -1) + b * U(0, 1))
SOLVER(paired, a * U(-1, 0) + a * U(1, 0) - b * U(0, -1) + AT(f, 0, 0) * U(0, 1))
SOLVER(explicit, U(0, 0) + a * (U(-1, 0) - 2 * U(0, 0) + U(1, 0)) + b * (U(0, -1) - 2 * U(0, 0) + U(0, 1)) + b * AT(f, 0, 0))
SOLVER(grouped, a * (U(-1, 0) + U(1, 0)) + b * (U(0, -1) + U(0, 1)) + a * b * U(0, 0))
SOLVER(clamped, a * U(i > 1 ? -1 : 0, 0) + a * U(i < n - 2 ? 1 : 0, 0) + b * U(0, -1) + b * U(0, 1))

static void checked(T *u, T *v, const T *f, T a, T b) {
  for (int t = 0; t < 30; t++) {
    CELLS(acc parallel loop collapse(2) present(u, v)) AT(v, 0, 0) = a * (U(-1, 0) + U(1, 0) + U(0, -1) + U(0, 1));
    T change = 0;
    CELLS(acc parallel loop collapse(2) reduction(max:change) present(u, v)) change = fmax(change, fabs(AT(v, 0, 0) - U(0, 0)));
    residuals += change;
    NEXT
  }
}

static int differs(const char *name, void (*solve)(T *, T *, const T *, T, T)) {
  int count = n * m;
  T *sides[2];
  double seen[2];
  for (is_stepwise = 0; is_stepwise < 2; is_stepwise++) {
    T *all = sides[is_stepwise] = malloc(3 * count * sizeof(T));
    for (int at = 0; at < 3 * count; at++) all[at] = at % 1009 * 31 % 257 / (T)771;
    residuals = 0;
#pragma acc data copy(all[0:3 * count])
    solve(all, all + count, all + 2 * count, 0.23, 0.17);
    seen[is_stepwise] = residuals;
  }
  int is_different = seen[0] != seen[1] || memcmp(sides[0], sides[1], 3 * count * sizeof(T));
  if (is_different) printf("%s differs\n", name);
  free(sides[0]), free(sides[1]);
  return is_different;
}

#define DIFFERS(name) differs(#name, name)

int main(void) {
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  n = is_gpu ? 3501 : 71, m = is_gpu ? 2707 : 33;
  CHECK_EQUAL(DIFFERS(scaled) + DIFFERS(negated) + DIFFERS(weighted) + DIFFERS(paired) + DIFFERS(explicit) + DIFFERS(grouped)
    + DIFFERS(clamped) + DIFFERS(checked), 0);
}
