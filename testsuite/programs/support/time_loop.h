// Runs a time loop over three arrays of n x m cells on the host and then on the device, and compares all that it leaves.
#include "check.h"
#include <openacc.h>

static int on, n, m;
static long residuals;

static void check(const char *name, void (*run)(int *, int *, int *)) {
  int count = n * m, *sides[2];
  long seen[2];
  fprintf(stderr, "case %s\n", name);
  for (on = 0; on < 2; on++) {
    int *all = sides[on] = malloc(3 * count * sizeof(int));
    for (int at = 0; at < 3 * count; at++) all[at] = at % 1009 * 31 % 257;
    residuals = 0;
#pragma acc data copy(all[0:3 * count]) if(on)
    run(all, all + count, all + 2 * count);
    seen[on] = residuals;
  }
  CHECK_EQUAL(seen[1], seen[0]);
  for (int at = 0; at < 3 * count; at++) CHECK_EQUAL(sides[1][at], sides[0][at]);
  free(sides[0]), free(sides[1]);
}

#define CASE(name) check(#name, name)
