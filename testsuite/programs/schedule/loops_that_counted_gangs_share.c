// Under `num_gangs`, a gang loop that has to run in order runs once, and a worker loop runs in each gang.
//@ flags: -w
//@ unchecked: the work array is shared on purpose
#include "check.h"

enum { N = 101, M = 7 };
int which[N], sums[N], counts[M][N];

int main(void) {
  int work[4] = {0};
  for (int i = 0; i < N; i++) which[i] = i % 3;
#pragma acc parallel loop gang num_gangs(4)
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < 3; k++) work[k] = i + k;
    sums[i] += work[which[i]];
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(sums[i], i + i % 3);

#pragma acc parallel num_gangs(4)
#pragma acc loop worker
  for (int j = 0; j < M; j++) {
#pragma acc loop
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      counts[j][i]++;
    }
  }
  for (int i = 0; i < M * N; i++) CHECK_EQUAL(counts[i / N][i % N], 4);
}
