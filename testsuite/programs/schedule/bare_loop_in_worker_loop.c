// A bare loop inside a worker loop runs once, even where another loop of the region has many gangs.
#include "check.h"

#define N 3000
#define M 40
int b[N], y[M][N];

int main(void) {
  int sum = 0;
#pragma acc parallel reduction(+ : sum)
  {
#pragma acc loop worker reduction(+ : sum)
    for (int j = 0; j < M; j++)
#pragma acc loop reduction(+ : sum)
      for (int i = 0; i < N; i++) sum += ++y[j][i];
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] += 1;
  }
  for (int j = 0; j < M; j++)
    for (int i = 0; i < N; i++) CHECK_EQUAL(y[j][i], 1);
  CHECK_EQUAL(sum, M * N);
}
