// A combined construct hands back a sum that its loop's initialisation starts, whichever level the loop takes.
#include "check.h"

int main(void) {
  int i, n = 5000;
  double sum = 0;
#pragma acc parallel loop vector reduction(+ : sum)
  for (i = 0, sum = 0; i < n; i++) sum += 1;
  CHECK_EQUAL(sum, n);
#pragma acc parallel loop worker reduction(+ : sum)
  for (i = 0, sum = 5; i < n; i++) sum += 2;
  CHECK_EQUAL(sum, 2 * n + 5);
}
