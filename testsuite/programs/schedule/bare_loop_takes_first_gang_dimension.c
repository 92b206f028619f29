// A bare loop inside a loop over the second dimension of gangs is shared by the first.
#include "check.h"

#define N 3000
#define M 40
int y[M][N];

int main(void) {
#pragma acc parallel loop gang(dim : 2) num_gangs(2, 3)
  for (int j = 0; j < M; j++)
#pragma acc loop
    for (int i = 0; i < N; i++) y[j][i] += 1;
  for (int j = 0; j < M; j++)
    for (int i = 0; i < N; i++) CHECK_EQUAL(y[j][i], 1);
}
