// An inferred product has the serial loop's value, though the factors of one thread alone would overflow or underflow.
#include "check.h"
#include <complex.h>
#include <math.h>

#define N 3000
double x[N], rows[5];
float y[N];

int main(void) {
  for (int kind = 0; kind < 4; kind++) {
    for (int i = 0; i < N; i++) {
      int sign = (kind == 0 ? i : i / 2) % 2 ? -1 : 1;
      x[i] = ldexp(1, sign * (kind < 2 ? 400 : kind == 2 ? 600 : i < 40)), y[i] = ldexpf(1, sign * 50);
    }
    double want = 3, inferred = 3, promised = 3, nested = 3, table[2] = {3, 3};
    for (int i = 0; i < N; i++) want *= x[i];
    float single = 5;
    double complex turned = 3 * I;
#pragma acc kernels
    for (int i = 0; i < N; i++) inferred *= x[i], single = single * y[i];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) promised *= x[i];
#pragma acc kernels
    for (int i = 0; i < N; i += 200) {
      for (int j = i; j < i + 200; j++) nested *= x[j];
    }
#pragma acc kernels
    for (int i = 0; i < N; i++) turned *= CMPLX(x[i], 0);
#pragma acc kernels
    for (int i = 0; i < N; i++) table[i / N] *= x[i];  //~ warning: runs on one GPU thread
#pragma acc parallel loop gang
    for (int row = 0; row < 5; row++) {
      double own = 3;
#pragma acc loop vector
      for (int i = 0; i < N; i++) own *= x[i];
      rows[row] = own;
    }
    CHECK(inferred == want && promised == want && nested == want && table[0] == want && rows[4] == want);
    CHECK(single == 5 && (isinf(want) || cimag(turned) == want));
  }
}
