// Memory that may outlive its block cannot be allocated on a device.
#include <stdlib.h>

#pragma acc routine seq
double *kept(int n) {
  double *p = malloc(8 * n);  //~ error: only memory that it frees later in the same block
  if (n > 1) return p;
  free(p);  //~ error: only memory that it frees
  return 0;
}

void moved(int n, double **rows) {
#pragma acc parallel loop present(rows)
  for (int i = 0; i < n; i++) {
    double *p = malloc(8);  //~ error: only memory that it frees
    p = rows[i];
    free(p);  //~ error: only memory that it frees
  }
}
