// Data that no clause names. Each array ends at a page that cannot be touched, or starts at one, so a
// section that is too wide faults.
#include "check.h"
#include <sys/mman.h>

enum { PAGE = 4096, N = PAGE / sizeof(int), ROWS = 5, COLUMNS = 9 };

static void *fenced_page(void) {
  char *pages = mmap(0, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
  return pages + PAGE;
}

static void guarded(int n, int *restrict out, const int *restrict in) {
#pragma acc parallel loop  //~ info: copyout(out[:n])
  for (int i = 0; i < n; i++) {
    int left = i - 1;
    if (left < 0) left = n - 1;
    if (i == 0 || i == n - 1) out[i] = in[left];
    else out[i] = in[i - 1] + in[i + 1];
    out[i] += in[(i + 1) % n] + (i > 1 ? in[i - 2] : 0);
  }
}

static void sparse(size_t n, int by, int *restrict out, const int *restrict optional) {
#pragma acc kernels
  for (size_t i = 0; i < n; i++) {
    if (i >= 2 && i < n - 1) out[i + 1] += 1;
    if (optional) out[i] += optional[i];
  }
#pragma acc kernels
  for (int i = 0; i < (int)n + by - 1; i += by) out[i] += 2;
#pragma acc kernels
  for (int i = 2; i < 2 * (int)n; i += 6) out[i / 2] += 4;
}

static void tables(int rows, int ***cube, int **restrict square) {
#pragma acc parallel loop collapse(2)  //~ info: copy(cube[:2][:rows][1:8])
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < rows; j++)
      for (int k = 1; k < COLUMNS; k++) cube[i][j][k] += square[j][k - 1];
}

static int searches(size_t n, int m, const int *in) {
  int found = 0;
#pragma acc serial copy(found)
  {
    for (size_t i = 0; i < n; i++)
      if (++found, in[i] > 20) break;
    for (unsigned i = m; i > 0; i--)
      if (++found, in[i - 1] < 3060) break;
    for (int i = 0; i != m; i++)
      if (++found, in[i] > 20) break;
  }
  return found;
}

static int endless_searches(size_t n, int m, const int *in) {
  int found = 0;
#pragma acc serial copy(found)
  for (size_t i = 0; i < n; i++)
    if (++found, in[i] > 20) break;
#pragma acc serial copy(found)
  for (int i = 0; i != m; i++)
    if (++found, in[i] > 20) break;
#pragma acc serial copy(found)
  for (long i = 0; i < (long)(n / 2); i++)
    if (++found, in[i] > 20) break;
  return found;
}

// Only a part of the loop reduces the array, once it is split from the recurrence.
static void reduced_after_a_split(int n) {
  int counts[3] = {0, 5, 6}, named[3] = {0, 5, 6}, steps[N + 1] = {0};
#pragma acc kernels
  for (int i = 0; i < n; i++) {  //~ warning: this loop runs on one GPU thread
    counts[0] += 1;
    steps[i + 1] = steps[i] % 7 + 1;
  }
#pragma acc kernels copy(named[0:1])
  for (int i = 0; i < n; i++) {  //~ warning: this loop runs on one GPU thread
    named[0] += 1;
    steps[i + 1] = steps[i] % 7 + 1;
  }
  CHECK(counts[0] == n && counts[2] == 6 && named[0] == n && named[2] == 6 && steps[9] == 2);
}

int main(void) {
  reduced_after_a_split(N);
  int *in = fenced_page(), *out = fenced_page();
  for (int i = 0; i < N; i++) in[i] = i * 3;
  guarded(N, out, in);
  for (int i = 0; i < N; i++) {
    int around = i == 0 || i == N - 1 ? in[(i + N - 1) % N] : in[i - 1] + in[i + 1];
    CHECK_EQUAL(out[i], around + in[(i + 1) % N] + (i > 1 ? in[i - 2] : 0));
    out[i] = 0;
  }
  guarded(0, out + N, in + N);
  CHECK_EQUAL(searches(N, N, in), 8 + 5 + 8);
#pragma acc data copyin(in[0:N])
  CHECK_EQUAL(endless_searches(-1, -1, in), 8 + 8 + 8);

  sparse(N, 3, out, 0);
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], (i > 2) + 2 * (i % 3 == 0) + 4 * (i % 3 == 1));

  int *rows[2][ROWS], **cube[2] = {rows[0], rows[1]}, *square[ROWS];
  for (int j = 0; j < ROWS; j++) {
    for (int i = 0; i < 2; i++) rows[i][j] = (int *)fenced_page() + N - COLUMNS;
    square[j] = in + j * COLUMNS;
  }
  tables(ROWS, cube, square);
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < ROWS; j++)
      for (int k = 0; k < COLUMNS; k++) CHECK_EQUAL(cube[i][j][k], k ? square[j][k - 1] : 0);
  return 0;
}
