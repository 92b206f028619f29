// A `loop` directive on a `while` loop leaves the counter its last value.
#include "check.h"

enum { N = 101 };

int main(void) {
  int out[N];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int j = 0, sum = 0;
#pragma acc loop reduction(+ : sum)
    while (j < i % 9) {
      sum += j;
      j++;
    }
    out[i] = 100 * sum + j;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], 100 * (i % 9 * (i % 9 - 1) / 2) + i % 9);
}
