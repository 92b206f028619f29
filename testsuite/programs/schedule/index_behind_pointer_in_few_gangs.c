// A pointer to a loop's index stays good in the inner loops, also where those are spread over the device.
//@ variant: plain
//@ variant: reshaped -gpu=always-reshape
#include "check.h"

enum { ROWS = 20, COLUMNS = 300 };
int sums[ROWS][COLUMNS];

static void add(int steps) {
#pragma acc parallel loop gang copy(sums)
  for (int i = 0; i < ROWS; i++)
    for (int step = 0; step < steps; step++) {
      const int *term = i % 2 ? &step : &i;
#pragma acc loop vector
      for (int j = 0; j < COLUMNS; j++) sums[i][j] += *term;
    }
}

int main(void) {
  add(5);
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) CHECK_EQUAL(sums[i][j], i % 2 ? 10 : 5 * i);
}
