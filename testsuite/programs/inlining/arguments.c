/* Inlining keeps what a call means: arguments are read once, and pointers alias as the caller makes them. */
#include "check.h"

#define N 67
#define M 5

static int offset = 3, last_seen;
static const int squares[] = {0, 1, 4, 9, 16};

static int read_after_store(int value, int *cell) { *cell = -1; return value; }
static int changes_its_own(int value) { value += offset; return value * 2; }
static void swap(int *a, int *b) { int kept = *a; *a = *b; *b = kept; }
static void successor(int *restrict to, const int *restrict from) { *to = *from + 1; }
static void walk(int *restrict to, const int *restrict from, int count) { while (count--) *to++ = *from++ + 1; }
static void fill(int *start, int count, int value) { for (int k = 0; k < count; k++) start[k] = value + k; }
typedef union { int bits; float real; } Pun;
static int read_after_pun(int bits, Pun *pun) { pun->real = 1; return bits; }
static void note(int value) { last_seen = value; }

static int position(const int *row, int count, int wanted) {
  if (!row) return -2;
  for (int k = 0; k < count; k++)
    if (row[k] == wanted) return k;
  return -1;
}

static void values(void) {
  int got[N][4];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < N; i++) {
    int cell = i, other = 2 * i;
    Pun pun = {0};
    got[i][0] = read_after_store(cell, &cell) + read_after_pun(pun.bits, &pun);
    got[i][1] = changes_its_own(other) + other;
    swap(&cell, &other);
    got[i][2] = 1000 * cell + other;
    got[i][3] = position(i % 2 ? squares : 0, 5, i) + position(0, 0, 0);
  }
  for (int i = 0; i < N; i++) {
    CHECK(got[i][0] == i && got[i][1] == 6 * i + 6 && got[i][2] == 2000 * i - 1);
    CHECK_EQUAL(got[i][3], position(i % 2 ? squares : 0, 5, i) - 2);
  }
#pragma acc serial
  note(41);
  CHECK_EQUAL(last_seen, 41);
}

/* Each loop carries a dependence, although every single call keeps its `restrict`. */
static void dependences(void) {
  int chain[N] = {0}, rows[N][M] = {{0}}, spilled[N + 1][M] = {{0}};
#pragma acc kernels
  {
    for (int i = 1; i < N; i++) successor(&chain[i], &chain[i - 1]);
    for (int i = 1; i < N; i++) walk(rows[i], rows[i - 1], M);
    for (int i = 0; i < N; i++) fill(&spilled[i][M - 2], M + 1, 10 * i);
  }
  for (int i = 1; i < N; i++) CHECK(chain[i] == i && rows[i][M - 1] == i && spilled[i][M - 2] == 10 * i);
}

int main(void) {
  values();
  dependences();
}
