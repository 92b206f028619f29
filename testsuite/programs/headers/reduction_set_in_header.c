// A sum that the initialisation of a `parallel loop` sets starts from that value.
#include "check.h"

int main(void) {
  int i, sum = 7;
#pragma acc parallel loop reduction(+ : sum)
  for (sum = 0, i = 0; i < 100; i++) sum += i;
  CHECK_EQUAL(sum, 4950);
}
