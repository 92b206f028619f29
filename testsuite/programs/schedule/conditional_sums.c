// Sums under conditions, whose additions the host's cores take out of them.
#include "check.h"
#include <math.h>

int main(void) {
  static double x[301], hits[301];
  double some = 0, none = -0.0, twice = 0, either = 0, want[3] = {0};
  for (int i = 0; i < 301; i++) x[i] = i % 9 == 8 ? NAN : i % 7 - 3;
#pragma acc parallel loop reduction(+:some, none, twice, either) copyin(x) copy(hits)
  for (int i = 0; i < 301; i++) {
    if (x[i] > 0) {
      double term = x[i] * x[i];
      some += term;
      hits[i] = ++term;
    }
    if (x[i] > 9) none += x[i];
    if (x[i] < 0) twice += x[i], twice += 1;
    if (x[i] > 1) either += x[i];
    else either += 2;
  }
  for (int i = 0; i < 301; i++) {
    want[0] += x[i] > 0 ? x[i] * x[i] : 0, want[1] += x[i] < 0 ? x[i] + 1 : 0, want[2] += x[i] > 1 ? x[i] : 2;
    CHECK_EQUAL(hits[i], x[i] > 0 ? x[i] * x[i] + 1 : 0);
  }
  CHECK(some == want[0] && twice == want[1] && either == want[2]);
  CHECK(none == 0 && signbit(none));
}
