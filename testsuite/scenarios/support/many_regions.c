/* Enters as many regions as its argument says, of every kind that holds something, and checks that neither the
   host's memory nor the device's grows once the first tenth have run. */
#include "check.h"
#include <malloc.h>
#include <openacc.h>

enum { N = 301, REGIONS_IN_A_ROUND = 20, HOST_SLACK = 256 << 10 };
static float kept[N];

static void one_round(long round) {
  int n = N - round % 7, passed[N] = {0};
  float sum = 0, row[3] = {1, 2, 3};
  /* Programs number their queues as they please. */
  int queue = round;
#pragma acc parallel loop copy(passed[0:n]) firstprivate(row)
  for (int i = 0; i < n; i++) passed[i] += row[i % 3];
#pragma acc parallel loop reduction(+:sum) async(queue)
  for (int i = 0; i < n; i++) sum += kept[i];
#pragma acc update self(kept[0:n]) async(queue)
#pragma acc wait(queue) async(0)
  for (int region = 2; region < REGIONS_IN_A_ROUND; region++) {
#pragma acc kernels present(kept) async(0)
    for (int i = 0; i < n; i++) kept[i]++;
  }
#pragma acc wait(0)
}

static size_t host_bytes(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static size_t resident_bytes(void) {
  size_t pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*s %zu", &pages) == 1 && !fclose(file));
  return pages * 4096;
}

int main(int count, char **words) {
  long rounds = atol(words[1]) / REGIONS_IN_A_ROUND, round = 0;
#pragma acc enter data copyin(kept)
  while (round < rounds / 10) one_round(round++);
  long heap = host_bytes(), resident = resident_bytes(), device = acc_get_free_memory();
  while (round < rounds) one_round(round++);
  heap = host_bytes() - heap, resident = resident_bytes() - resident, device -= acc_get_free_memory();
  printf("%ld regions, growth: heap %ld, resident %ld, device %ld\n", rounds * REGIONS_IN_A_ROUND, heap, resident, device);
  CHECK(heap < HOST_SLACK && resident < 16 * HOST_SLACK && device <= 0);
}
