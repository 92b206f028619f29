// The address of an element that a filter or a small tensor loads leads to the rest of that element's array.
//@ variant: reshaped -gpu=always-reshape
#include "check.h"

enum { N = 4000, TAPS = 16, CELLS = 40, SIDE = 8 };
static double x[N + 100], other[64], y[N], u[CELLS + 1][SIDE][SIDE], v[CELLS][SIDE][SIDE];

static void filter(int n, int ahead) {
#pragma acc parallel loop copyin(x, other)
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma acc loop seq
    for (int k = 0; k < TAPS; k++) {
      const double *from = x[i + k] > 3 ? &x[i + k] : other;
      sum += from[ahead];
    }
    y[i] = sum;
  }
}

static void contract(int cells, int ahead) {
#pragma acc parallel loop collapse(3) copyin(u, other)
  for (int e = 0; e < cells; e++)
    for (int j = 0; j < SIDE; j++)
      for (int i = 0; i < SIDE; i++) {
        double sum = 0;
#pragma acc loop seq
        for (int l = 0; l < SIDE; l++) {
          const double *from = u[e][j][l] > 3 ? &u[e][j][l] : other;
          sum += other[i * SIDE + l] * u[e][j][l] * from[ahead];
        }
        v[e][j][i] = sum;
      }
}

int main(void) {
  for (int i = 0; i < N + 100; i++) x[i] = i * 7 % 13;
  for (int i = 0; i < 64; i++) other[i] = i % 5 + 1;
  for (int i = 0; i < (CELLS + 1) * 64; i++) u[i / 64][i / 8 % 8][i % 8] = i * 5 % 11;
  filter(N, 50);
  for (int i = 0; i < N; i++) {
    double sum = 0;
    for (int k = 0; k < TAPS; k++) sum += x[i + k] > 3 ? x[i + k + 50] : other[50];
    CHECK_EQUAL(y[i], sum);
  }
  contract(CELLS, SIDE);
  for (int e = 0; e < CELLS; e++)
    for (int j = 0; j < SIDE; j++)
      for (int i = 0; i < SIDE; i++) {
        double sum = 0;
        for (int l = 0; l < SIDE; l++) {
          double below = j + 1 < SIDE ? u[e][j + 1][l] : u[e + 1][0][l];
          sum += other[i * SIDE + l] * u[e][j][l] * (u[e][j][l] > 3 ? below : other[SIDE]);
        }
        CHECK_EQUAL(v[e][j][i], sum);
      }
  return 0;
}
