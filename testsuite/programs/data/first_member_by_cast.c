// A store to a structure's first member through a cast pointer leaves its other members as they were.
#include "check.h"

int main(void) {
  struct { double first, second; } pair = {1, 2};
#pragma acc kernels
  { *(double *)&pair = 7; }
  CHECK_EQUAL(pair.first, 7);
  CHECK_EQUAL(pair.second, 2);
  return 0;
}
