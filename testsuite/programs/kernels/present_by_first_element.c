// Pointers that a `present` clause names by their first elements may overlap further on.
//@ flags: -w
#include "check.h"

#define N 4000
static double values[N + 1];
static int from[N];

static void gather(double *out, const double *in, int n) {
#pragma acc kernels present(in[0:1], out[0:1])
  for (int i = 0; i < n; i++) out[i] = in[from[i]] + 1;
}

int main(void) {
  for (int i = 0; i < N; i++) from[i] = i;
#pragma acc data copy(values)
  gather(values + 1, values, N);
  for (int i = 0; i <= N; i++) CHECK_EQUAL(values[i], i);
  return 0;
}
