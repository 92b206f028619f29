// A reduction's section may start at a place that the region works out, or reads from memory.
// It does not cover what the code beside its loop updates.
#include "check.h"

int main(int count, char **words) {
  int n = 39 + count, sums[12] = {0}, starts[6] = {0}, rows[6][9] = {0};
#pragma acc parallel
  for (int t = 0; t < 6; t++)
#pragma acc loop gang vector reduction(+:sums[2 * t:2])
    for (int i = 0; i < 100 * n; i++) sums[2 * t + i % 2] += t;
  for (int t = 0; t < 12; t++) CHECK_EQUAL(sums[t], t / 2 * 2000);
#pragma acc parallel loop gang
  for (int j = 0; j < 6; j++)
    for (int t = 0; t < 3; t++) {
      int *row = rows[j];
      starts[j]++;
#pragma acc loop vector reduction(+:row[starts[j]:2])
      for (int i = 0; i < n; i++) row[t + 1 + i % 2]++;
    }
  for (int j = 0; j < 6; j++) CHECK(rows[j][1] == 20 && rows[j][3] == 40 && rows[j][4] == 20);
  int *tally = rows[0] + 5;
#pragma acc kernels copy(tally[0:4])
  for (int t = 0; t < 6; t++) {
#pragma acc loop independent reduction(+:tally[0:2])
    for (int i = 0; i < n; i++) tally[i % 2]++;
    tally[3] += t;
  }
  CHECK(tally[1] == 120 && tally[3] == 15);
  int ticket = 0, cells[7][40] = {0};
#pragma acc kernels
  for (int t = 0; t < 6; t++) {
    int own;
#pragma acc atomic capture
    own = ++ticket;
#pragma acc loop independent
    for (int i = 0; i < n; i++) cells[own][i] = t;
  }
  CHECK(ticket == 6 && cells[6][39] == 5);
}
