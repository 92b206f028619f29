// The last iteration that sets a scalar gives it its value, also in a gang loop that stands under a condition.
#include "check.h"

#define N 20000
static int x[N];

static int last_hit(int n) {
  int last = -1;
#pragma acc parallel copy(last)
  {
    if (n > 0) {
#pragma acc loop
      for (int i = 0; i < n; i++)
        if (x[i] > 1) last = i;
    }
  }
  return last;
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = i % 3;
  CHECK_EQUAL(last_hit(N), N - 3);
  CHECK_EQUAL(last_hit(0), -1);
  return 0;
}
