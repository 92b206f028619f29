// A region's result is kept where only an OpenMP clause reads it, or only an OpenMP private copy is set after it.
//@ flags: -fopenmp
#include "check.h"

int main(void) {
  int a[100], wanted = 1, last = 0, threads = 0;
  for (int i = 0; i < 100; i++) a[i] = i % 4;
#pragma acc kernels copyin(a)
  for (int i = 0; i < 100; i++) {
    wanted = a[i];
    last = a[i] + 10;
  }
#pragma omp parallel num_threads(wanted) private(last) reduction(+ : threads)
  {
    last = 1;
    threads += last;
  }
  CHECK_EQUAL(threads, 3);
  CHECK_EQUAL(last, 13);
}
