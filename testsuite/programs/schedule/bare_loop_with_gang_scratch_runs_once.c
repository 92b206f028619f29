// A bare loop that uses a gang's own array runs once, however it reaches the data that it updates.
//@ targets: nvidia emulate multicore host
#include "check.h"

#define N 3000
#define M 40
int a[N], x[M][N], y[M][N];

#pragma acc routine seq
static void add(int *to, int times) {
  if (times == 1) *to += 1;
  if (times > 1) add(to, times / 2), add(to, times - times / 2);
}

static void increment(int *to, const int *from) {
  int w[4];
#pragma acc parallel num_gangs(4) private(w) copy(to[0 : N], from[0 : N])
  {
    w[3] = 0;
#pragma acc loop
    for (int i = 0; i < N; i++) {
      w[i & 1] = from[i] + 1;
      to[i] = w[i & 1] + w[3];
    }
  }
}

int main(int count, char **arguments) {
  int w[4];
#pragma acc parallel num_gangs(4) private(w)
  {
    w[3] = 0;
#pragma acc loop
    for (int j = 0; j < M; j++) {
      int *row = j & 1 ? x[j] : y[j];
      w[j & 1] = 1;
      row[0] += w[j & 1] + w[3];
    }
  }
  CHECK_EQUAL(y[0][0], 1);

  increment(a, a);
  CHECK_EQUAL(a[1], 1);

#pragma acc parallel num_gangs(4) private(w) copy(a)
  {
    w[0] = 0;
    add(w, count);
#pragma acc loop
    for (int i = 0; i < N; i++) add(a + i, count);
  }
  CHECK_EQUAL(a[1], 2);
}
