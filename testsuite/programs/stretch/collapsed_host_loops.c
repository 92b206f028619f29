// Regions may run inside host loops that OpenMP collapses.
//@ flags: -mp
#include "check.h"

enum { N = 256, SIDE = 3 };
static int blocks[SIDE][SIDE][N];

static void bump(int *block) {
#pragma acc parallel loop copy(block[0:N])
  for (int i = 0; i < N; i++) block[i]++;
}

int main(void) {
#pragma omp parallel for collapse(2) num_threads(2)
  for (int j = 0; j < SIDE; j++)
    for (int k = 0; k < SIDE; k++) bump(blocks[j][k]);
#pragma omp parallel for collapse(2) num_threads(2)
  for (int j = 0; j < SIDE; j++) {
    for (int k = 0; k < SIDE; k++) {
      for (int step = 0; step < 4; step++) bump(blocks[j][k]);
    }
  }
  for (int j = 0; j < SIDE; j++)
    for (int k = 0; k < SIDE; k++) CHECK_EQUAL(blocks[j][k][N - 1], 5);
}
