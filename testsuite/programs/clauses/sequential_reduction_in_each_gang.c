// A reduction on a sequential loop that every gang runs goes into that gang's own copy of the scalar.
#include "check.h"

#define N 30000
static double x[100], y[N];

static void fill(int n, int m) {
  double s = 3;
#pragma acc parallel
  {
#pragma acc loop seq reduction(+:s)
    for (int j = 0; j < m; j++) s += x[j];
#pragma acc loop gang vector
    for (int i = 0; i < n; i++) y[i] = s;
  }
}

static void fill_with_five_gangs(int n, int m) {
  double s = 4;
#pragma acc parallel num_gangs(5)
  {
#pragma acc loop seq reduction(+:s)
    for (int j = 0; j < m; j++) s += x[j];
#pragma acc loop gang
    for (int i = 0; i < n; i++) y[i] = s;
  }
}

int main(void) {
  for (int j = 0; j < 100; j++) x[j] = 1;
  fill(N, 100);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], 103);
  fill_with_five_gangs(N, 100);
  for (int i = 0; i < N; i++) CHECK_EQUAL(y[i], 104);
  return 0;
}
