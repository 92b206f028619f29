// A scalar that gives the length of a clause's section keeps its value, although its only other use is a copy.
#include "check.h"

enum { N = 5000 };

int main(void) {
  int *bins = calloc(100, sizeof *bins), sizes[1] = {50}, length = 0, count;
#pragma acc parallel copy(bins[0:100]) copyin(sizes)
  {
    length = sizes[0];
    count = length;
#pragma acc loop reduction(+ : bins[0:length])
    for (int i = 0; i < N; i++) bins[i % count] += 1;
  }
  for (int bin = 0; bin < 50; bin++) CHECK_EQUAL(bins[bin], N / 50);
  free(bins);
}
