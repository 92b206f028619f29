// A private table of pointers is filled by each iteration, so what the host's table points to is not copied.
#include "check.h"

enum { N = 100 };
static double a[N], b[N], out[N];

static void check_and_clear(void) {
  for (int i = 0; i < N; i++) {
    CHECK_EQUAL(out[i], i % 2 ? -i : i);
    out[i] = 0;
  }
}

int main(void) {
  // These stand for pointers that were never set.
  double *fields[2] = {(double *)8, (double *)8}, *room[2] = {(double *)8, (double *)8}, **rows = room;
  for (int i = 0; i < N; i++) a[i] = i, b[i] = -i;

#pragma acc parallel loop copyin(a, b) copyout(out) private(fields)
  for (int i = 0; i < N; i++) {
    fields[0] = a, fields[1] = b;
    out[i] = fields[i % 2][i];
  }
  check_and_clear();

#pragma acc parallel loop copyin(a, b) copyout(out) private(rows[0:2])
  for (int i = 0; i < N; i++) {
    rows[0] = a, rows[1] = b;
    out[i] = rows[i % 2][i];
  }
  check_and_clear();

  double *work[2] = {(double *)8, (double *)8};
#pragma acc parallel loop copyin(a, b) copyout(out)
  for (int i = 0; i < N; i++) {
    work[0] = a, work[1] = b;
    out[i] = work[i % 2][i];
  }
  check_and_clear();
}
