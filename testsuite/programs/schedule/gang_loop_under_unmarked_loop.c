// A loop with no directive leaves the gangs to a loop inside it, whose iterations then run once.
#include "check.h"

enum { ROWS = 3, N = 1901 };
int counts[ROWS], rows[ROWS][N], other[N];

int main(void) {
#pragma acc parallel
  {
    for (int i = 0; i < ROWS; i++) {
#pragma acc loop
      for (int j = 0; j < N; j++) {
#pragma acc atomic
        counts[i]++;
        rows[i][j] += j;
      }
    }
#pragma acc loop
    for (int j = 0; j < N; j++) other[j] = j;
  }
#pragma acc parallel num_gangs(5)
  for (int i = 0; i < ROWS; i++) {
#pragma acc loop
    for (int j = 0; j < N; j++) rows[i][j] += 1;
  }
  for (int i = 0; i < ROWS; i++) {
    CHECK_EQUAL(counts[i], N);
    for (int j = 0; j < N; j++) CHECK(rows[i][j] == j + 1 && other[j] == j);
  }
}
