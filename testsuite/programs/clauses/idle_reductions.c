/* A reduction leaves an array as it is if the loop has no use for it. */
#include "check.h"

int main(int count, char **words) {
  long whole[50] = {1, 2}, other[50] = {3, 4}, *section = other;
#pragma acc parallel
#pragma acc loop reduction(max:whole)
  for (int i = 0; i < 100 * count; i++) {
  }
#pragma acc parallel
#pragma acc loop reduction(+:section[0:50])
  for (int i = 0; i < 100 * count; i++) {
    long unused = section[1];
  }
  CHECK(whole[1] == 2 && other[1] == 4);
}
