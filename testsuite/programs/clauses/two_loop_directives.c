// A loop with two directives obeys the `seq`, `private` and `reduction` clauses of both.
#include "check.h"

enum { N = 20000 };
static int bin[N], chain[N];

int main(void) {
  int counts[4] = {0};
  for (int i = 0; i < N; i++) bin[i] = i % 4, chain[i] = 1;
#pragma acc parallel copyin(bin) copy(counts)
#pragma acc loop gang
#pragma acc loop reduction(+ : counts)
  for (int i = 0; i < N; i++) counts[bin[i]]++;
  for (int k = 0; k < 4; k++) CHECK_EQUAL(counts[k], N / 4);

#pragma acc parallel num_gangs(1) copy(chain)
#pragma acc loop
#pragma acc loop seq
  for (int i = 1; i < N; i++) chain[i] += chain[i - 1] % 1000;
  for (int i = 1; i < N; i++) CHECK_EQUAL(chain[i], 1 + chain[i - 1] % 1000);
}
