// An element that a nest keeps in a register is right when only some of the loops that use it run.
#include "check.h"

enum { N = 70 };
static long sums[N], terms[9];

static void add(int outer, int first, int second) {
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < outer; j++) {
      for (int k = 0; k < first; k++) sums[i] += terms[k];
      sums[i] = 2 * sums[i] + 1;
    }
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < outer; j++) {
      for (int k = 0; k < first; k++) sums[i] = 3 * sums[i] - terms[k];
      for (int k = 0; k < second; k++) sums[i] = sums[i] / 2 + terms[k];
    }
}

int main(void) {
  for (int k = 0; k < 9; k++) terms[k] = k + 2;
  for (int bits = 0; bits < 8; bits++) {
    int outer = bits & 1 ? 3 : 0, first = bits & 2, second = bits & 4;
    long want = 5;
    for (int i = 0; i < N; i++) sums[i] = want;
    add(outer, first, second);
    for (int j = 0; j < outer; j++) want = 2 * (want + (first ? 5 : 0)) + 1;
    for (int j = 0; j < outer; j++) {
      for (int k = 0; k < first; k++) want = 3 * want - terms[k];
      for (int k = 0; k < second; k++) want = want / 2 + terms[k];
    }
    for (int i = 0; i < N; i++) CHECK_EQUAL(sums[i], want);
  }
}
