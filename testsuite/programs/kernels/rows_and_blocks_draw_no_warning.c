// Sparse rows, and blocks whose ends are computed, share no element, so their loops build without a warning.
#include "check.h"
#include <math.h>

static double a[50];
static int starts[] = {0, 3, 3, 20, 47};

static void add(int n, int rows, int width) {
#pragma acc parallel loop
  for (int row = 0; row < rows; row++)
    for (int i = starts[row]; i < starts[row + 1]; i++) a[i] += i;
#pragma acc parallel loop
  for (int start = 0; start < n; start += 10)
    for (int i = start; i < fmin(start + 10, n); i++) a[i] += i;
#pragma acc parallel loop
  for (int block = 0; block < 4; block++)
    for (int i = block * n / 4; i < (block + 1) * n / 4; i++) a[i] += i;
#pragma acc parallel loop
  for (int row = 0; row < rows; row++)
    for (int i = row; i < n; i += rows) a[i] += i;
#pragma acc parallel loop
  for (int row = 0; row < n; row++)
    for (int i = row * width; i < (row + 1) * width; i++) a[i] += i;
}

int main(void) {
  add(47, 4, 1);
  for (int i = 0; i < 50; i++) CHECK(a[i] == (i < 47 ? 5 * i : 0));
  return 0;
}
