// A loop's sums into a section of reals leave the region's other work on that array as it is, under any name.
#include "check.h"

enum { N = 2000, BINS = 100 };
static double x[N], counts[2][BINS], h[BINS + 1], seen[BINS];
static int bin[N];

static void two_rows(int n) {
#pragma acc parallel num_gangs(1)
  {
#pragma acc loop vector reduction(+ : counts[0:1][0:BINS])
    for (int i = 0; i < n; i++) counts[0][bin[i]] += x[i];
#pragma acc loop vector reduction(+ : counts[1:1][0:BINS])
    for (int i = 0; i < n; i++) counts[1][bin[i]] += 2 * x[i];
  }
}

static void element_after(int n) {
#pragma acc parallel num_gangs(1) copy(h)
  {
#pragma acc loop vector reduction(+ : h[0:BINS])
    for (int i = 0; i < n; i++) h[bin[i]] += x[i];
    h[BINS] += n;
  }
}

static void second_name(int n, double *sums, const double *same) {
#pragma acc parallel num_gangs(1) present(sums[0:BINS], same[0:BINS])
  {
#pragma acc loop vector reduction(+ : sums[0:BINS])
    for (int i = 0; i < n; i++) sums[bin[i]] += x[i];
#pragma acc loop vector
    for (int i = 0; i < BINS; i++) seen[i] = same[i];
  }
}

int main(void) {
  double want[BINS] = {0};
  for (int i = 0; i < N; i++) {
    x[i] = i % 13;
    bin[i] = i * 7 % BINS;
    want[bin[i]] += x[i];
  }
  two_rows(N);
  element_after(N);
#pragma acc data copy(h)
  second_name(N, h, h);
  for (int i = 0; i < BINS; i++) {
    CHECK_EQUAL(counts[0][i], want[i]);
    CHECK_EQUAL(counts[1][i], 2 * want[i]);
    CHECK_EQUAL(seen[i], 2 * want[i]);
  }
  CHECK_EQUAL(h[BINS], N);
  return 0;
}
