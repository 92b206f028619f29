// The version for overlapping pointers keeps an index on the device, so the first version's kernels set the bound too.
#include "check.h"

static void fill(int n, int *marks, int (*to)[3], int *from) {
  int i, j;
#pragma acc kernels copy(marks[0:n], to[0:n], from[0:n])
  {
    for (i = 0; i < n; i++) marks[i] = 1;
    int end = n;
    for (i = 0; i < end; i++) {
      for (j = 0; j < n; j++) to[i][j] = from[j];
      end = i % 4;
    }
  }
}

int main(void) {
  int marks[3], to[3][3] = {0}, from[3] = {4, 5, 6};
  fill(3, marks, to, from);
  CHECK(to[0][2] == 6 && to[1][0] == 0 && to[2][2] == 0);
}
