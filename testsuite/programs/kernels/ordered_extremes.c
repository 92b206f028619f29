// Extremes keep the serial loop's result beside other gang loops, and under a loop of one trip.
#include "check.h"
#include <math.h>

int main(int count, char **words) {
  int n = 299 + count, marks[300], best = 1, at = -1;
  double x[300], most = 0;
  for (int i = 0; i < n; i++) x[i] = i == 100 ? NAN : -i;
#pragma acc parallel copy(most)
  {
#pragma acc loop
    for (int i = 0; i < n; i++) most = most > x[i] ? most : x[i];
#pragma acc loop gang
    for (int i = 0; i < n; i++) marks[i] = 1;
  }
  CHECK(most == -101 && marks[n - 1] == 1);
#pragma acc kernels loop independent gang
  for (int j = 0; j < n; j++)
#pragma acc loop independent vector
    for (int k = 2; k <= 2; k++)
#pragma acc loop independent
      for (int i = 0; i < n; i++)
        if (i % 50 > best) best = i % 50, at = i + j;
  CHECK(best == 49 && at == 49);
}
