// A private section is reached through a pointer of the iteration's own, whatever form the nest takes.
//@ flags: -gpu=always-reshape
#include "check.h"

int main(void) {
  int work[44], out[5], start[6] = {0, 1, 1, 30, 33, 40};
#pragma acc parallel loop gang private(work[2:40]) copyin(start) copyout(out)
  for (int i = 0; i < 5; i++) {
#pragma acc loop vector
    for (int j = 0; j < 40; j++) work[j + 2] = i + j;
    out[i] = work[9];
  }
  for (int i = 0; i < 5; i++) CHECK_EQUAL(out[i], i + 7);
#pragma acc parallel loop gang private(work[2:40]) copyin(start) copyout(out)
  for (int i = 0; i < 5; i++) {
    int sum = 0;
    work[2] = i;
#pragma acc loop vector reduction(+:sum)
    for (int j = start[i]; j < start[i + 1]; j++) sum += work[2];
    out[i] = sum;
  }
  for (int i = 0; i < 5; i++) CHECK_EQUAL(out[i], i * (start[i + 1] - start[i]));
}
