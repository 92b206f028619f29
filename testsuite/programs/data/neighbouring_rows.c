// The rows of a table lie next to each other, and move in one copy. `check` must see that it sets them all, even where
// a value has the bits of fresh memory.
#include "check.h"

enum { ROWS = 9, COLUMNS = 19 };

int main(void) {
  static short cells[ROWS * COLUMNS], *rows[ROWS], **table = rows;
  for (int i = 0; i < ROWS; i++) rows[i] = cells + i * COLUMNS;
  for (int value = -9; value <= 9; value++) {
    for (int at = 0; at < ROWS * COLUMNS; at++) cells[at] = value;
#pragma acc parallel loop copy(table[0:ROWS][0:COLUMNS])
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++) table[i][j] *= 2;
    for (int at = 0; at < ROWS * COLUMNS; at++) CHECK_EQUAL(cells[at], 2 * value);
  }
}
