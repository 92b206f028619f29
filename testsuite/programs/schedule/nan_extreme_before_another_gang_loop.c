// A maximum that starts afresh after a NaN has the serial result under num_gangs, wherever its loop is in the region.
//@ flags: -w
#include "check.h"
#include <math.h>

#define N 600
double x[N], y[N];

static void fill(void) {
  for (int i = 0; i < N; i++) x[i] = N - i;
  x[N - 10] = NAN;
}

int main(void) {
  double top = 2 * N;
  fill();
#pragma acc parallel num_gangs(7) copy(top)
  {
#pragma acc loop gang
    for (int i = 0; i < N; i++) top = top > x[i] ? top : x[i];
#pragma acc loop gang
    for (int i = 0; i < N; i++) y[i] = x[i];
  }
  CHECK_EQUAL(top, 9);

  top = 2 * N;
  int wanted = 1;
#pragma acc parallel num_gangs(7) copy(top)
  if (wanted) {
#pragma acc loop gang
    for (int i = 0; i < N; i++) top = top > x[i] ? top : x[i];
  }
  CHECK_EQUAL(top, 9);
}
