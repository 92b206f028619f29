// Only a condition on data keeps a loop among the rows that exist. The host's test for overlap has to keep to them too.
#include "check.h"
#include <stdlib.h>

int main(void) {
  int far = 1 << 20, *is_row = calloc(far, sizeof *is_row), **rows = malloc(3 * sizeof *rows);
  for (int i = 0; i < 3; i++) rows[i] = calloc(2, sizeof **rows), is_row[i] = 1;
#pragma acc kernels copy(rows[0:3][0:2]) copyin(is_row[0:far])
  for (int i = 0; i < far; i++)
    if (is_row[i]) rows[i][1] += i + 1;
#pragma acc data copy(rows[0:3][0:2]) copyin(is_row[0:far])
  {
#pragma acc kernels
    for (int i = 0; i < far; i++)
      if (is_row[i]) rows[i][1] += i + 1;
  }
  for (int i = 0; i < 3; i++) CHECK_EQUAL(rows[i][1], 2 * i + 2);

  int ***planes = malloc(3 * sizeof *planes), wide = 1 << 14;
  for (int i = 0; i < 3; i++) {
    planes[i] = malloc(3 * sizeof **planes);
    for (int j = 0; j < 3; j++) planes[i][j] = calloc(2, sizeof ***planes);
  }
#pragma acc data copy(planes[0:3][0:3][0:2]) copyin(is_row[0:far])
  {
#pragma acc kernels
    for (int i = 0; i < 100; i++)
      for (int j = 0; j < wide; j++)
        if (is_row[i] && is_row[j]) planes[i][j][1] += 3 * i + j;
  }
  for (int at = 0; at < 9; at++) CHECK_EQUAL(planes[at / 3][at % 3][1], at);
}
