// A recursive routine that stores to a global scalar through its argument sees the new value under the global's name.
//@ targets: nvidia emulate multicore host
#include "check.h"

int visits;
#pragma acc declare create(visits)

#pragma acc routine seq
static int visit(int *counter, int depth) {
  if (depth == 0) return visits;
  *counter += 1;
  return visit(counter, depth - 1);
}

int main(void) {
  int seen = 0;
#pragma acc update device(visits)
#pragma acc serial copyout(seen)
  seen = visit(&visits, 3);
  CHECK_EQUAL(seen, 3);
}
