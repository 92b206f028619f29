// Of two loops over one range, the gangs share the gang loop and each of them runs the other.
#include "check.h"

#define N 3000
#define M 40
int b[N], x[M][N], y[M][N], visits[M][N];

int main(void) {
#pragma acc parallel
  {
    for (int j = 0; j < M; j++) {
#pragma acc loop vector
      for (int i = 0; i < N; i++) x[j][i] = 1;
#pragma acc loop gang
      for (int i = 0; i < N; i++) y[j][i] += 1;
    }
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] += 1;
  }
  CHECK_EQUAL(y[1][1], 1);

#pragma acc parallel num_gangs(4)
  for (int j = 0; j < M; j++) {
    for (int i = 0; i < N; i++) x[j][i] = 2;
#pragma acc loop gang
    for (int i = 0; i < N; i++) y[j][i] += 1;
  }
  CHECK_EQUAL(y[1][1], 2);

#pragma acc parallel num_gangs(4)
  for (int j = 0; j < M; j++) {
#pragma acc loop gang
    for (int i = 0; i < N; i++) y[j][i] += 1;
#pragma acc loop vector
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      visits[j][i] += 1;
    }
  }
  CHECK_EQUAL(y[1][1], 3);
  CHECK_EQUAL(visits[1][1], 4);
}
