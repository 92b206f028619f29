// A gang's array that does not fit in shared memory beside a histogram's bins goes to scratch memory.
#include "check.h"

enum { N = 6000, BINS = 100, WEIGHTS = 3000 };
double totals[BINS], expected[BINS];
int key[N];

int main(void) {
  double weight[WEIGHTS];
  for (int i = 0; i < N; i++) key[i] = i * 7 % BINS, expected[key[i]] += i % WEIGHTS + 1;
#pragma acc parallel private(weight) num_gangs(4) copy(totals) copyin(key)
  {
    weight[0] = 1;
    for (int i = 1; i < WEIGHTS; i++) weight[i] = weight[i - 1] + 1;
#pragma acc loop gang vector
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      totals[key[i]] += weight[i % WEIGHTS];
    }
  }
  for (int bin = 0; bin < BINS; bin++) CHECK_EQUAL(totals[bin], expected[bin]);
}
