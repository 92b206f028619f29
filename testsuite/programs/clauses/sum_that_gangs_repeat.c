// A sum that no clause names, and that every gang repeats, does not reach the host once for each gang.
//@ flags: -w
#include "check.h"

#define N 1000
static double x[N], y[N];

static double beside_gang_loop(int n) {
  double s = 0;
#pragma acc parallel num_gangs(4)
  {
#pragma acc loop gang
    for (int i = 0; i < n; i++) y[i] = 1;
    for (int i = 0; i < n; i++) s += x[i];
  }
  return s;
}

static double alone(int n) {
  double s = 0;
#pragma acc parallel loop vector num_gangs(4)
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = 1;
  // The specification makes the scalar firstprivate.
  double s = beside_gang_loop(N);
  CHECK_EQUAL(s, 0);
  s = alone(N);
  CHECK_EQUAL(s, 0);
  return 0;
}
