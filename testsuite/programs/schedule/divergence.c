// The workers of a gang go different ways around their vector loops: by branches, by jumps and by trip counts.
#include "check.h"

enum { GANGS = 3, WORKERS = 7, LANES = 45 };

#define SUM_OF(term) \
  _Pragma("acc loop vector reduction(+:sum)") for (int v = 0; v < LANES; v++) sum += (term)

#pragma acc routine vector
static int wander(int g, int w) {
  int sum = 0;
  for (int step = 0; step < w; step++) {
    if (step == g) continue;
    SUM_OF(v % (step + 2));
    if (sum > 150) break;
    if (sum % 2) {
      SUM_OF(1);
    } else {
      sum++;
    }
  }
  if (w == 4) goto inside;
  if (w % 3 == 0) {
    sum += 1000;
  inside:
    SUM_OF(v * g);
  } else {
    SUM_OF(-v);
  }
  if (w == 5) return sum;
  for (int step = 0; step < g; step++) SUM_OF(step + w);
  return sum;
}

int main(void) {
  int got[GANGS][WORKERS];
  signed char small[3] = {1, 2, 3};
  short narrow = 5;
#pragma acc parallel loop gang num_workers(4) vector_length(32) copyout(got) reduction(+:small, narrow)
  for (int g = 0; g < GANGS; g++) {
#pragma acc loop worker
    for (int w = 0; w < WORKERS; w++) got[g][w] = wander(g, w);
    small[g] -= 7, small[2] += g, narrow += 300;
  }
  for (int g = 0; g < GANGS; g++)
    for (int w = 0; w < WORKERS; w++) CHECK_EQUAL(got[g][w], wander(g, w));
  CHECK(small[0] == -6 && small[1] == -5 && small[2] == -1 && narrow == 905);
}
