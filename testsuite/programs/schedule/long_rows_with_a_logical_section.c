// A row of a sparse matrix reduces only into its own section of flags, however long it is.
//@ variant: reshaped -gpu=always-reshape
#include "check.h"

enum { ROWS = 100, LONG_ROW = 70000, ENTRIES = LONG_ROW + 4 * ROWS, MARGIN = 4, FLAGS = 4 };
static double x[ENTRIES];
static int start[ROWS + 1], slot[ROWS], flags[MARGIN + ROWS * FLAGS];

static void mark(int rows, int *restrict is_large) {
#pragma acc parallel loop gang copy(is_large[MARGIN:ROWS * FLAGS]) copyin(x, start, slot)
  for (int r = 0; r < rows; r++) {
    int at = MARGIN + FLAGS * slot[r];
    if (slot[r] < 0) at = MARGIN;
#pragma acc loop vector reduction(|| : is_large[at:FLAGS])
    for (int k = start[r]; k < start[r + 1]; k++) is_large[at + k % FLAGS] = is_large[at + k % FLAGS] || x[k] > 9;
  }
}

int main(void) {
  for (int k = 0; k < ENTRIES; k++) x[k] = k * 7 % 13;
  for (int r = 0; r < ROWS; r++) {
    slot[r] = r * 7 % ROWS;
    start[r + 1] = start[r] + (r == 41 ? LONG_ROW : 4);
  }
  mark(ROWS, flags);
  for (int r = 0; r < ROWS; r++) {
    int want[FLAGS] = {0};
    for (int k = start[r]; k < start[r + 1]; k++) want[k % FLAGS] |= x[k] > 9;
    for (int f = 0; f < FLAGS; f++) CHECK_EQUAL(flags[MARGIN + FLAGS * slot[r] + f], want[f]);
  }
  return 0;
}
