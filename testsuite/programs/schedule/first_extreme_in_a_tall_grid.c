// Of two zeros the first stays the maximum, also where the middle loop has more iterations than a grid has blocks.
#include "check.h"

static double greatest(int planes, int rows, int columns) {
  double best = -1;
#pragma acc kernels
  for (int k = 0; k < planes; k++)
    for (int j = 0; j < rows; j++)
#pragma acc loop vector(32)
      for (int i = 0; i < columns; i++) {
        double value = k == 0 && j == rows - 1 ? 0.0 : k == 1 && j == 0 ? -0.0 : -1;
        if (value > best) best = value;
      }
  return best;
}

int main(void) {
  double best = greatest(2, 66000, 1);
  CHECK(best == 0 && !signbit(best));
}
