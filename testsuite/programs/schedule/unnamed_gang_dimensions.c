// A gang dimension that num_gangs leaves out has one gang, and without the clause no dimension repeats an update.
#include "check.h"

#define N 3000
#define M 40
int b[N], rows[M], y[M][N];

int main(void) {
#pragma acc parallel num_gangs(4)
  {
#pragma acc loop gang(dim : 2)
    for (int j = 0; j < M; j++)
#pragma acc loop gang(dim : 1)
      for (int i = 0; i < N; i++) y[j][i] += 1;
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] += 1;
  }
  CHECK_EQUAL(b[1], 1);

#pragma acc parallel
  {
#pragma acc loop gang(dim : 2)
    for (int j = 0; j < M; j++)
#pragma acc loop gang(dim : 1)
      for (int i = 0; i < N; i++) y[j][i] += 1;
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] += 1;
  }
  CHECK_EQUAL(b[1], 2);

#pragma acc parallel loop gang(dim : 2)
  for (int j = 0; j < M; j++) {
    rows[j] += 1;
#pragma acc loop gang(dim : 1)
    for (int i = 0; i < N; i++) y[j][i] += 1;
  }
  CHECK_EQUAL(rows[1], 1);
  CHECK_EQUAL(y[1][1], 3);
}
