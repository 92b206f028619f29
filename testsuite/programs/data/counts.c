// Both reference counts, merged clauses, and the modifiers. Writing to the host's copy shows when data moves.
//@ targets: nvidia emulate opencl
//@ unchecked: it reads stale values on purpose, to see what was copied
#include "check.h"
#include <openacc.h>

#define N 1003
static int a[N], b[N];

static void fill(int *values, int value) {
  for (int i = 0; i < N; i++) values[i] = value;
}

static void expect(const int *values, int first, int count, int value) {
  for (int i = first; i < first + count; i++) CHECK_EQUAL(values[i], value);
}

static void increment(int *values, int first, int count) {
#pragma acc parallel loop present(values[first:count])
  for (int i = first; i < first + count; i++) values[i] += 1;
}

static void only_the_last_reference_copies(void) {
  fill(a, 1);
#pragma acc enter data copyin(a)
  fill(a, 50);
#pragma acc enter data copyin(a[5:7])
#pragma acc data copy(a)
  increment(a, 0, N);
#pragma acc exit data copyout(a)
  expect(a, 0, N, 50);
#pragma acc data copyout(a[3:9])
  {
#pragma acc exit data delete(a)
    CHECK(acc_is_present(a, sizeof a));
  }
  CHECK(!acc_is_present(a, 1));
  expect(a, 0, 3, 50), expect(a, 3, 9, 2), expect(a, 12, N - 12, 50);
}

static void finalize_and_absent_data(void) {
  fill(a, 1);
  for (int round = 0; round < 3; round++) {
#pragma acc enter data copyin(a)
  }
  increment(a, 0, N);
#pragma acc exit data copyout(a) finalize
  expect(a, 0, N, 2);
  fill(a, 9);
#pragma acc exit data copyout(a)
#pragma acc update self(a) if_present
  expect(a, 0, N, 9);
}

static void clauses_on_the_same_bytes_merge(int *in, int *out) {
  fill(a, 4);
#pragma acc data copyout(out[0:N - 100]) copyin(in[0:N - 50])
  increment(a, 0, N - 50);
  expect(a, 0, 50, 4), expect(a, 50, N - 100, 5), expect(a, N - 50, 50, 4);
}

static void a_write_through_an_alias_is_copied_back(int *alias) {
  fill(a, 4);
#pragma acc parallel loop copy(a) present(alias)
  for (int i = 0; i < 7; i++) alias[i] = a[i + 100] + 1;
  expect(a, 0, 7, 5);
}

static void modifiers(void) {
  fill(a, 1), fill(b, 8);
#pragma acc data create(a) copyout(zero: b)
  {
#pragma acc data copy(always: a[1:N - 1])
    increment(a, 1, N - 1);
    expect(a, 1, N - 1, 2);
  }
  expect(b, 0, N, 0);
}

static void nothing_to_map(int *null, int none) {
#pragma acc data copy(null[0:N], a[0:none]) if(none == 0)
#pragma acc data copy(b) if(none)
  {
    CHECK(!acc_is_present(a, 1) && !acc_is_present(b, 1));
#pragma acc parallel loop present(null[0:N], a[0:none])
    for (int i = 0; i < none; i++) a[i] = null[i];
  }
}

static void a_scalar_is_read_from_its_device_copy(void) {
  int count = 5;
  fill(a, 0);
#pragma acc data copyin(count) copy(a)
  for (int round = 0; round < 3; round++) {
    count = 1000;
#pragma acc kernels
    for (int i = 0; i < count; i++) a[i] += 1;
#pragma acc serial present(count)
    count += 2;
  }
  expect(a, 0, 5, 3), expect(a, 5, 2, 2), expect(a, 7, 2, 1), expect(a, 9, N - 9, 0);
}

int main(void) {
  only_the_last_reference_copies();
  finalize_and_absent_data();
  clauses_on_the_same_bytes_merge(a, a + 50);
  a_write_through_an_alias_is_copied_back(a);
  modifiers();
  nothing_to_map(NULL, 0);
  a_scalar_is_read_from_its_device_copy();
}
