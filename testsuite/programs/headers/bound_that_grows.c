// A loop follows a bound that changes through a pointer of the host's, in a call in its step, or inside a `do` under `loop`.
#include "check.h"

int limit;
static void grow(int *count) { ++*count; }
static int next(int k) { return limit += k < 5, k + 1; }

int main(void) {
  int n = 1, *count = &n, trips[4] = {0};
#pragma acc serial copy(n, trips)
  for (int i = 0; i < n; i++)
    if (++trips[0] < 10) ++*count;
  n = 1;
#pragma acc serial copy(n, trips)
  for (int i = 0; i < n; i++)
    if (++trips[1] < 10) grow(count);
  limit = 1;
#pragma acc serial copy(limit, trips)
  for (int i = 0, k = 0; i < limit; i++, k = next(k)) trips[2]++;
#pragma acc serial copy(trips)
  {
    int rounds = 0;
#pragma acc loop
    do {
      int m = 3, *bound = &m;
      for (int i = 0; i < m; i++) *bound = 5, trips[3]++;
    } while (++rounds < 2);
  }
  CHECK(trips[0] == 10 && trips[1] == 10 && trips[2] == 6 && trips[3] == 10);
}
