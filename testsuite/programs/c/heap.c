// Memory that device code allocates, and frees in the same block.
#include "check.h"
#include <stdlib.h>

#pragma acc routine seq
static double weighted(int n, double x) {
  double *terms = (double *)malloc(n * sizeof(double));
  if (!terms) return -1;
  for (int i = 0; i < n; i++) terms[i] = x + i;
  if (n == 3) {
    free(terms);
    return 3;
  }
  double sum = 0;
  for (int i = 0; i < n; i++) sum += terms[n - 1 - i] * i;
  free(terms);
  return sum;
}

int main(void) {
  enum { N = 37 };
  double sums[N];
  int most[N], *counts;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) sums[i] = weighted(i + 1, i);
  for (int i = 0; i < N; i++) CHECK_EQUAL(sums[i], weighted(i + 1, i));

#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    counts = calloc(5, sizeof *counts);
    for (int j = 0; j < i; j++) counts[j % 5]++;
    most[i] = counts[0];
    free(counts);
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(most[i], (i + 4) / 5);
}
