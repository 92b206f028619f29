// A scalar that one iteration hands to the next gets its serial values, even in a loop that is declared parallel.
#include "check.h"

enum { N = 211, M = 67 };
static int a[N], b[N], calls[N], grid[N][M];

static int is_marked(int i) {
  calls[i]++;
  return a[i] == 12;
}

static void in_order(void) {
  double x = 1, steps[N];
  int previous = -1, latest = -1, best = -1, where = -1, any = 0;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) steps[i] = x, x += 0.25;  //~ warning: may read the 'x' that an earlier one set
  CHECK(steps[N - 1] == 1 + (N - 1) * 0.25 && x == 1 + N * 0.25);

#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) b[i] = previous, previous = a[i];  //~ warning: may read the 'previous'
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], i ? a[i - 1] : -1);

#pragma acc parallel loop gang vector num_gangs(5)
  for (int i = 0; i < N; i++) {  //~ warning: may read the 'latest'
    if (a[i] == 0) latest = i;
    b[i] += latest;
  }
  for (int i = 1; i < N; i++) CHECK_EQUAL(b[i], a[i - 1] + i / 13 * 13);

#pragma acc parallel loop copy(where)
  for (int i = 0; i < N; i++)
    if (a[i] > best) best = a[i], where = i;
  CHECK(best == 12 && where == 12);

#pragma acc parallel loop
  for (int i = 0; i < N; i++) any = any || is_marked(i);  //~ warning: may read the 'any'
  for (int i = 0; i < N; i++) CHECK_EQUAL(calls[i], i <= 12);
  CHECK_EQUAL(any, 1);
}

static void around_parallel_loops(void) {
  int total = 0;
#pragma acc parallel loop gang
  for (int i = 0; i < N; i++) {  //~ warning: may read the 'total'
#pragma acc loop vector reduction(+ : total)
    for (int j = 0; j < M; j++) total += j % 2;
    b[i] = total;
#pragma acc loop
    for (int j = 0; j < M; j++) grid[i][j] += total;
  }
  for (int i = 0; i < N; i++) CHECK(b[i] == (i + 1) * (M / 2) && grid[i][M - 1] == b[i]);

#pragma acc parallel loop gang
  for (int i = 0; i < N; i++) {
    int sign = 1;
#pragma acc loop vector
    for (int j = 0; j < M; j++) grid[i][j] = sign, sign = -sign;  //~ warning: may read the 'sign'
  }
  for (int j = 0; j < M; j++) CHECK_EQUAL(grid[N - 1][j], j % 2 ? -1 : 1);
}

// These draw no warning, and stay parallel.
static void not_carried(int mode) {
  int t = 5, found = 0;
  double sum = 1, next;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    next = sum + a[i];
    sum = next;
    if (!found && a[i] == 7) found = 1;
    if (a[i] > 3) t = i;
    b[i] = a[i] > 5 ? t : 0;
  }
  for (int i = 0; i < N; i++) sum -= a[i], b[i] -= a[i] > 5 ? i : 0;
  CHECK(sum == 1 && b[N - 4] == 0);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int before;
    if (mode) t = i;
    b[i] = t;
#pragma acc loop seq
    for (int j = 0; j < 3; j++) {
      if (j > 0) b[i] += before;
      before = j;
    }
  }
  CHECK_EQUAL(b[9], 10);
}

static void last_setter(void) {
  int row = -1, never = -1;
  double value = -1;
  short cell = -1;
#pragma acc parallel loop copy(row, value, never)
  for (int i = N - 1; i >= 0; i -= 2) {
    if (a[i] == 4) row = i, value = -1.0 / (i + 1), b[i] = value < 0;
    if (a[i] == 13) never = i;
  }
  CHECK(row == 4 && value == -0.2 && never == -1);
#pragma acc kernels loop independent collapse(2)
  for (int j = 0; j < M; j++)
    for (int i = 0; i < N; i++)
      if (a[i] == j) value = i + 1.0 / 3, cell = -i, grid[i][j] = 0;
  CHECK(value == 207 + 1.0 / 3 && cell == -207);
#pragma acc parallel loop gang
  for (int i = 0; i < N; i++) {
    int last = -1;
#pragma acc loop vector
    for (int j = 0; j < M; j++)
      if (a[j] == i) last = j;
    b[i] = last;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], i > 12 ? -1 : i < 2 ? 65 + i : 52 + i);
}

// Nothing shows that `a` holds no number past 12, so a private copy might lack an element that is read.
static void unproven_work_array(void) {
  int work[16] = {0};
  for (int i = 0; i < N; i++) b[i] = 1;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {  //~ warning: all its iterations write 'work' and then read it
    for (int j = 0; j < 39; j += 3) work[j / 3] = i * (j / 3);
    b[i] += work[a[i]];
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], 1 + i * a[i]);

#pragma acc parallel loop
  for (int i = 0; i < N; i++) {  //~ warning: all its iterations write 'work' and then read it
    int top = 0;
    while (top * top <= a[i]) work[top++] = i;
    b[i] = work[0] + top;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], i + 1 + (a[i] >= 1) + (a[i] >= 4) + (a[i] >= 9));
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = i % 13;
  in_order();
  around_parallel_loops();
  not_carried(1);
  last_setter();
  unproven_work_array();
}
