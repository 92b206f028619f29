// A routine's loop sees each change that it makes to a global bound through a pointer.
//@ flags: -w
#include "check.h"

int pending;

static int drain(int *count) {
  int trips = 0;
  for (int i = 0; i < pending; i++) {
    trips++;
    if (i < 9) ++*count;
  }
  return trips;
}

static int drain_through(int *count) {
  int trips = 0;
#pragma acc serial copy(pending, trips)
  trips = drain(count);
  return trips;
}

int main(void) {
  int trips = 0, other = 0;
  pending = 1;
#pragma acc serial copy(pending, trips)
  trips = drain(&pending);
  CHECK(pending == 10 && trips == 10);
  pending = 1;
  CHECK(drain_through(&pending) == 10 && pending == 10);
  pending = 1;
#pragma acc data copy(other)
  CHECK(drain_through(&other) == 1 && pending == 1);
}
