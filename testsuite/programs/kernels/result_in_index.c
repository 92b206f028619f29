// The scalar that takes a sum may have been the index of its loop, or the length of a private section.
#include "check.h"

int main(void) {
  int index, length = 2, work[2];
#pragma acc kernels
  {
    int sum = 0;
    for (index = 0; index < 300; index++) sum += 2;
    index = sum + 1;
    int other = 0;
#pragma acc loop independent private(work[0:length])
    for (int i = 0; i < 300; i++) work[0] = 1, work[1] = 3, other += work[i % 2];
    length = other;
  }
  CHECK(index == 601 && length == 600);
}
