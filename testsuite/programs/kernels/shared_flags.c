// An outer loop shares a flag that its inner loop sets in all of its iterations or in none. Under `check`, an inner
// loop that stored back the value it had found would race with those that set it.
#include "check.h"

int main(int count, char **words) {
  static int cells[300][200], sums[300];
  int n = 300 * count, m = 200 * count, found = 2, summed = 2, vouched = -1;
  cells[n - 1][0] = 1;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (cells[i][0]) found = 1;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      sums[i] += cells[i][j];
      if (i == 7) summed = 1;
    }
#pragma acc parallel loop copy(vouched)
  for (int i = 0; i < n; i++)
#pragma acc loop
    for (int j = 0; j < m; j++)
      if (i == 7) vouched = j;
  CHECK(found == 1 && summed == 1 && sums[n - 1] == 1 && vouched == m - 1);
}
