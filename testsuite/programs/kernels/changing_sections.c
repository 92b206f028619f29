// The sections in an inner loop's clauses follow a counter, and have another length in each iteration of the outer loop.
#include "check.h"

int main(int count, char **words) {
  int n = 29 + count, k = 0, sums[60] = {0}, rows[30];
#pragma acc kernels
  for (int i = 0; i < n; i++) {
#pragma acc loop independent reduction(+:sums[k:2])
    for (int j = 0; j < 50; j++) sums[k] += i, sums[k + 1] += j;
    k += 2;
  }
  for (int i = 0; i < n; i++) CHECK(sums[2 * i] == 50 * i && sums[2 * i + 1] == 1225);
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    int bins[8] = {0}, first = i % 3, length = first + 2;
#pragma acc loop vector reduction(+:bins[first:length])
    for (int j = 0; j < 48; j++) bins[first + j % length]++;
    rows[i] = bins[first + 1];
  }
  for (int i = 0; i < n; i++) CHECK_EQUAL(rows[i], 48 / (i % 3 + 2));
  int counts[12] = {0};
#pragma acc kernels
  for (int t = 1; t < 7; t++)
#pragma acc loop independent reduction(+:counts[t:t])
    for (int i = 0; i < 2 * n; i++) counts[t + i % t]++;
  CHECK(counts[1] == 60 && counts[5] == 20 + 15 + 12 && counts[11] == 10);
#pragma acc kernels
  for (int t = 0; t < 6; t++) {
    k = t + 1;
#pragma acc loop independent reduction(+:counts[0:k])
    for (int i = 0; i < 2 * n; i++) counts[i % k]++;
  }
  CHECK(counts[0] == 147 && counts[5] == 47 + 10);
  int cells[30][6][8] = {0};
#pragma acc parallel loop gang num_workers(4)
  for (int i = 0; i < n; i++)
#pragma acc loop worker
    for (int j = 0; j < 6; j++) {
      int *row = cells[i][j], length = 1 + (i + j) % 4;
#pragma acc loop vector reduction(+:row[0:length])
      for (int l = 0; l < 48; l++) row[l % length]++;
    }
  for (int at = 0; at < 6 * n; at++) CHECK_EQUAL(cells[at / 6][at % 6][0], 48 / (1 + (at / 6 + at % 6) % 4));
}
