// Work on one queue is ordered, waits order queues, and results reach the host at the wait.
//@ unchecked: it reads data before the wait, to see that it has not arrived
#include "check.h"
#include <openacc.h>

#define N 1009
static int a[N], b[N];

static void add(int *values, int amount, int queue) {
#pragma acc parallel loop copy(values[0:N]) async(queue)
  for (int i = 0; i < N; i++) values[i] += amount;
}

static void expect(const int *values, int value) {
  for (int i = 0; i < N; i++) CHECK_EQUAL(values[i], value);
}

static void copies_follow_each_other(void) {
  for (int round = 0; round < 9; round++) add(a, 1, 1);
  acc_wait(1);
  expect(a, 9);
}

static void a_wait_passes_through_queues(void) {
  acc_copyin(a, sizeof a);
  add(a, 1, 1);
  acc_update_self_async(a, sizeof a, 1);
#pragma acc wait(1) async(2)
  acc_wait_async(2, 3);
#pragma acc parallel loop present(a) copyout(b) async(3)
  for (int i = 0; i < N; i++) b[i] = 2 * a[i];
  while (!acc_async_test(3)) continue;
  expect(a, 10), expect(b, 20);
  acc_delete(a, sizeof a);
}

static void reductions_accumulate_without_waiting(void) {
  long sum = 5;
  for (int round = 0; round < 40; round++) {
#pragma acc parallel loop reduction(+:sum) async
    for (int i = 0; i < N; i++) sum += i;
  }
#pragma acc parallel loop copyout(b) copyin(sum) async
  for (int i = 0; i < N; i++) b[i] = sum % 100000;
#pragma acc wait
  CHECK_EQUAL(sum, 5 + 40L * N * (N - 1) / 2);
  expect(b, sum % 100000);
}

static void memory_outlives_the_work_that_uses_it(void) {
  int scratch[N], other[N];
#pragma acc data copyout(a, b)
  {
    for (int round = 1; round <= 12; round++) {
#pragma acc data create(scratch)
      {
#pragma acc parallel loop async(4)
        for (int i = 0; i < N; i++) scratch[i] = round;
#pragma acc parallel loop async(4)
        for (int i = 0; i < N; i++) a[i] = scratch[N - 1 - i];
      }
#pragma acc parallel loop create(other) async(5)
      for (int i = 0; i < N; i++) b[i] = other[i] = -round;
    }
    acc_wait_all();
  }
  expect(a, 12), expect(b, -12);
}

static void the_default_queue(void) {
  acc_set_default_async(6);
  CHECK_EQUAL(acc_get_default_async(), 6);
  add(a, 1, acc_async_noval);
  add(b, 1, 7);
  int queues[] = {acc_async_sync, 6, 7}, index, finished = 0;
  while ((index = acc_wait_any(3, queues)) >= 0) queues[index] = acc_async_sync, finished += index;
  CHECK(finished == 3 && acc_async_test_all());
  expect(a, 13), expect(b, -11);
#pragma acc set default_async(acc_async_default)
  CHECK(acc_get_default_async() != 6);
}

static void the_emulator_holds_work_back(void) {
  add(a, 1, 1);
  if (acc_get_device_type() == acc_device_emulate) expect(a, 13);
#pragma acc parallel loop if(0) wait(1)
  for (int i = 0; i < N; i++) a[i] *= 2;
  expect(a, 28);
}

int main(void) {
  copies_follow_each_other();
  a_wait_passes_through_queues();
  reductions_accumulate_without_waiting();
  memory_outlives_the_work_that_uses_it();
  the_default_queue();
  the_emulator_holds_work_back();
}
