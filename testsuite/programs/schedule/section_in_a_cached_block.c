// A vector loop reduces into the section that its gang's index picks, also where the gang's small tensor is cached.
//@ variant: reshaped -gpu=always-reshape
#include "check.h"

enum { CELLS = 600, SIDE = 8 };
static double u[CELLS][SIDE][SIDE], d[SIDE][SIDE], y[CELLS * SIDE];

static void contract(int cells) {
#pragma acc parallel loop gang copyin(u, d) copy(y)
  for (int e = 0; e < cells; e++) {
#pragma acc loop vector collapse(2) reduction(+ : y[e * SIDE:SIDE])
    for (int j = 0; j < SIDE; j++)
      for (int i = 0; i < SIDE; i++) {
        double sum = 0;
#pragma acc loop seq
        for (int l = 0; l < SIDE; l++) sum += d[i][l] * u[e][j][l];
        y[e * SIDE + i] += sum;
      }
  }
}

int main(void) {
  for (int i = 0; i < CELLS * 64; i++) u[i / 64][i / 8 % 8][i % 8] = i * 5 % 11;
  for (int i = 0; i < 64; i++) d[i / 8][i % 8] = i % 3 + 1;
  contract(CELLS);
  for (int e = 0; e < CELLS; e++)
    for (int i = 0; i < SIDE; i++) {
      double sum = 0;
      for (int j = 0; j < SIDE; j++)
        for (int l = 0; l < SIDE; l++) sum += d[i][l] * u[e][j][l];
      CHECK_EQUAL(y[e * SIDE + i], sum);
    }
  return 0;
}
