// Quotients of doubles have the host's bits: of zeros, of values at the ends of the range, and by constants.
#include "check.h"
#include <float.h>
#include <math.h>
#include <string.h>

enum { COUNT = 2011, KINDS = 5 };
static double x[COUNT], y[COUNT], got[2][COUNT][KINDS];

int main(void) {
  const double ends[] = {0.0, -0.0, 1, -3, DBL_MIN, DBL_TRUE_MIN, -DBL_TRUE_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};
  int kinds = sizeof ends / sizeof *ends;
  unsigned long state = 1;
  for (int i = 0; i < COUNT; i++) {
    for (double *side = x; side; side = side == x ? y : 0) {
      state = state * 6364136223846793005ul + 1442695040888963407ul;
      unsigned long bits = state ^ state >> 29;
      memcpy(side + i, &bits, sizeof bits);
    }
    if (i < kinds * kinds) x[i] = ends[i / kinds], y[i] = ends[i % kinds];
  }
  for (int on = 0; on < 2; on++) {
    double(*q)[KINDS] = got[on];
#pragma acc parallel loop if(on) copyout(q[0:COUNT])
    for (int i = 0; i < COUNT; i++) {
      double v = x[i];
      q[i][0] = v / y[i], q[i][1] = v / 12, q[i][2] = v / -7, q[i][3] = v / 0.125, q[i][4] = v / 1e-310;
    }
  }
  for (int i = 0; i < COUNT; i++)
    for (int k = 0; k < KINDS; k++)
      CHECK(isnan(got[0][i][k]) ? isnan(got[1][i][k]) : memcmp(&got[0][i][k], &got[1][i][k], sizeof(double)) == 0);
}
