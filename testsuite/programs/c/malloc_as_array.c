// Memory from `malloc` that is freed in its block is aligned for what it is cast to, and keeps the row length of its declaration.
//@ targets: nvidia emulate multicore host
#include "check.h"
#include <stdint.h>

int main(void) {
  int spare[100];
  double corner[100];
#pragma acc parallel loop gang worker copyout(spare)
  for (int i = 0; i < 100; i++) {
    char *work = malloc(5 * sizeof(double) + 5 * sizeof(int));
    double *values = (double *)work;
    int *order = (int *)(values + 5);
#pragma acc loop vector
    for (int j = 0; j < 5; j++) values[j] = j, order[j] = 4 - j;
    volatile uintptr_t address = (uintptr_t)values;
    spare[i] = address % sizeof(double) + values[order[i % 5]];
    free(work);
  }
  for (int i = 0; i < 100; i++) CHECK_EQUAL(spare[i], 4 - i % 5);

#pragma acc parallel loop copyout(corner)
  for (int i = 0; i < 100; i++) {
    int m = 3 + i % 3;
    double (*rows)[m] = malloc(2 * m * sizeof(double));
    m = 1;
    rows[0][1] = i;
    rows[1][0] = -5;
    corner[i] = rows[0][1];
    free(rows);
  }
  for (int i = 0; i < 100; i++) CHECK_EQUAL(corner[i], i);
}
