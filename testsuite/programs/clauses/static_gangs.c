// Loops of one length with the same `gang(static:)` give a gang the same iterations, whatever is inside them.
#include "check.h"

enum { GANGS = 13, N = 391 };
static int counts[N], table[N][5];

int main(void) {
#pragma acc parallel num_gangs(GANGS) copy(counts, table)
  {
#pragma acc loop gang(static : *)
    for (int i = 0; i < N; i++) counts[i] = i + 1;
#pragma acc loop gang(static : *)
    for (int i = 0; i < N; i++)
#pragma acc loop
      for (int k = 0; k < 5; k++) table[i][k] = counts[i] * k;
#pragma acc loop gang(static : *)
    for (int i = 0; i < N; i++) counts[i] = table[i][4];
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(counts[i], 4 * (i + 1));

#pragma acc parallel copy(table)
  {
#pragma acc loop gang(static : 1) vector collapse(2)
    for (int i = 0; i < N; i++)
      for (int k = 0; k < 5; k++) table[i][k] = i - k;
#pragma acc loop gang(static : 1) vector collapse(2)
    for (int i = 0; i < N; i++)
      for (int k = 0; k < 5; k++) table[i][k] *= 2;
  }
  for (int i = 0; i < N; i++)
    for (int k = 0; k < 5; k++) CHECK_EQUAL(table[i][k], 2 * (i - k));

  int own;
#pragma acc parallel num_gangs(GANGS) private(own) copy(counts)
  {
#pragma acc loop gang(static : 1)
    for (int i = 0; i < GANGS; i++) own = 2 * i;
#pragma acc loop gang(static : 1)
    for (int i = 0; i < GANGS; i++) counts[i] = own;
  }
  for (int i = 0; i < GANGS; i++) CHECK_EQUAL(counts[i], 2 * i);
}
