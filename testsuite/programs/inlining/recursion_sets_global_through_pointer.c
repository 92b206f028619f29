// A recursive routine sees what it stores to a global through a pointer that the host made.
//@ targets: nvidia emulate multicore host
#include "check.h"

int level = 5;
#pragma acc declare copyin(level)

#pragma acc routine seq
static int descend(int *counter, int depth) {
  if (depth == 0) return level;
  *counter += 1;
  int here = level;
  return here + descend(counter, depth - 1);
}

static int run(int *counter) {
  int total = 0;
#pragma acc serial copy(total, counter[0 : 1])
  total = descend(counter, 4);
  return total;
}

int main(void) {
  int other = 0;
  CHECK_EQUAL(run(&other), 25);
  CHECK_EQUAL(other, 4);
  CHECK_EQUAL(run(&level), 6 + 7 + 8 + 9 + 9);
}
