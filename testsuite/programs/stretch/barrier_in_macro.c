// After an OpenMP barrier, another thread sees what a region wrote, even if an empty statement follows the barrier.
//@ flags: -mp
#include "check.h"
#include <omp.h>

#define BARRIER() _Pragma("omp barrier")

enum { N = 256, STEPS = 5 };
static int u[N];

int main(void) {
  int sum = 0;
#pragma omp parallel num_threads(2)
  {
    int is_first = omp_get_thread_num() == 0, is_last = omp_get_thread_num() == omp_get_num_threads() - 1;
    for (int step = 0; step < STEPS; step++) {
      if (is_first) {
#pragma acc parallel loop copy(u)
        for (int i = 0; i < N; i++) u[i]++;
      }
      BARRIER();
      if (is_last) sum += u[3];
      BARRIER();
    }
  }
  CHECK_EQUAL(sum, 15);
}
