// A `case` between joined regions sees their arrays, whatever else the `switch` holds.
#include "check.h"

enum { N = 256, STEPS = 6 };
static int u[N];

static void bump(void) {
#pragma acc parallel loop
  for (int i = 0; i < N; i++) u[i]++;
}

static int first(const int *values) { return values[0]; }

static void with_loop_pragma(void) {
  for (int step = 0; step < STEPS; step++) {
    int sum = 0, before = u[0];
    for (int turn = 0; turn < 2; turn++) {
      bump();
      switch (turn) {
      case 1:
#pragma GCC unroll 2
        for (int i = 0; i < N; i++) sum += u[i];
      }
    }
    CHECK_EQUAL(sum, N * (before + 2));
  }
}

static void with_literal(void) {
  int sum = 0, before = u[0];
  for (int step = 0; step < STEPS; step++) {
    bump();
    switch (step) {
    case 2: sum += u[3]; break;
    case 4: sum += first((int[]){1, 2}); break;
    }
  }
  CHECK_EQUAL(sum, before + 4);
}

static void with_local_array(void) {
  int sum = 0, before = u[0];
  for (int step = 0; step < STEPS; step++) {
    bump();
    switch (step) {
    case 2:;
      int pair[2] = {u[0], u[1]};
      sum += pair[1];
    }
  }
  CHECK_EQUAL(sum, before + 3);
}

static void with_case_in_loop(void) {
  int sum = 0, before = u[0];
  for (int step = 0; step < STEPS; step++) {
    int i = 0;
    bump();
    switch (step) {
    case STEPS:
      do {
        sum += u[i];
      case 2: sum += u[i];
      } while (++i < 1);
    }
  }
  CHECK_EQUAL(sum, before + 3);
}

int main(void) {
  with_loop_pragma();
  with_literal();
  with_local_array();
  with_case_in_loop();
}
