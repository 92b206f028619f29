// Why a loop stays in order, and what would help.
#include <stdio.h>

void reasons(int n, int m, double *restrict a, double *b, double *c, const int *restrict index, double *restrict work) {
#pragma acc kernels loop gang
  for (int t = 0; t < m; t++) {
    //~^ info: Loop is parallelizable
    for (int i = 1; i < 9; i++) a[t * 9 + i] = a[t * 9 + i - 1];
    //~^ info: Loop carried dependence of 'a' prevents parallelization
    //~| info: one iteration writes a[t*9+i] at line 8, and another may read that element as a[t*9+i-1] at line 8
  }
#pragma acc data copy(a[0:n], b[0:n], c[0:n], work[0:n])
#pragma acc kernels
  {
    for (int i = 0; i < 99; i++) a[index[i]] = i;
    //~^ info: Complex loop carried dependence of 'a' prevents parallelization
    //~| info: If no two iterations touch the same element, add 'independent' to the loop
    for (int i = 0; i < 99; i++) b[i] = c[index[i]];
    //~^ info: Complex loop carried dependence of 'b' prevents parallelization
    //~| info: declare the pointers 'restrict'
    for (int i = 0; i < 99; i++) {
      //~^ info: Parallelization would require privatization of array 'work'
      for (int j = 0; j < m; j++) work[j] = a[i] + j;
      for (int j = 0; j < m; j++) a[i] += work[m - 1 - j];
    }
    for (int i = 0; i < 99; i++) {  //~ info: Loop not parallelized: it has more than one exit
      if (a[i] < 0) break;
      a[i] = 1;
    }
    for (int i = 0; i < 99; i++) printf("%d\n", i);  //~ info: Loop not parallelized: contains output
  }
}

void atomics(int n, int *restrict count, int *restrict slot, const int *restrict bin) {
#pragma acc kernels copy(count[0:n])
  for (int i = 0; i < n; i++) {  //~ info: Loop is parallelizable
#pragma acc atomic
    count[bin[i]] += 1;
  }
#pragma acc kernels copy(count[0:n])
  for (int i = 0; i < 99; i++) {  //~ no-info: Loop is parallelizable
#pragma acc atomic capture
    slot[i] = count[bin[i]]++;
  }
}

void uncounted(int n, int half, float *restrict a) {
  int at = 1;
#pragma acc kernels present(a)
  while (at < n) a[at] = 0, at += at / 2 + 1; //~ warning: this loop runs on one GPU thread
  //~| help: whose trips can be counted
#pragma acc kernels present(a)
  for (int i = 0; i < n; i += 2 * half) //~ no-info: Loop distributed
    for (int j = 0; j < half; j++) a[i + j] += a[i + j + half];
}
