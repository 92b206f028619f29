// A loop over so many pointers that they share one test of overlap, which passes once and fails once.
//@ [nvidia emulate] stderr: 'p0' or 'p1' or ... overlaps ... run in order
#include "check.h"

enum { N = 333, COUNT = 12 };
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10)
#define DECLARE(k) int *p##k = rows[k];
#define STEP(k) p##k[i] = last[i] + k + 1;

static int pool[COUNT][N + 1], want[COUNT][N + 1];

static void work(int **rows, int *last) {
  EACH(DECLARE)
#pragma acc kernels present(pool)
  for (int i = 0; i < N; i++) { EACH(STEP) }
}

int main(void) {
  for (int overlaps = 0; overlaps < 2; overlaps++) {
    int *rows[COUNT], read = overlaps ? 7 : COUNT - 1;
    for (int k = 0; k < COUNT; k++) rows[k] = &pool[k][1];
#pragma acc data copy(pool)
    work(rows, pool[read]);
    for (int i = 0; i < N; i++)
      for (int k = 0; k < COUNT - 1; k++) want[k][i + 1] = want[read][i] + k + 1;
    for (int k = 0; k < COUNT; k++)
      for (int i = 0; i <= N; i++) CHECK_EQUAL(pool[k][i], want[k][i]);
  }
}
