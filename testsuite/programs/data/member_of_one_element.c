// A member's target has one element, and is present. Only data keeps a region from reading further.
#include "check.h"

int main(int count, char **words) {
  int length[1] = {count}, last = 2 + count;
  double *values = calloc(9, sizeof *values), total[1] = {0};
  struct { int tag; double *at; } box = {0, values};
  values[0] = 4;
#pragma acc data copyin(box, box.at[0:count], length) copy(total)
#pragma acc serial
  {
    length[0] *= count;
    for (int i = length[0] - 1; i >= 0; i--)
      if (i <= last) total[0] += box.at[i];
  }
  CHECK(total[0] == 4);
}
