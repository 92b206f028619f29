/* One mistake in each function. A comment that starts with @ holds what check must say of its line. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 70
static volatile double sink;

static double *ones(void) {
  double *a = malloc(N * sizeof *a);
  for (int i = 0; i < N; i++) a[i] = 1;
  return a;
}

static void twice(double *a, int queue) {
#pragma acc parallel loop present(a[0:N]) async(queue)  // @ that work was queued here
  for (int i = 0; i < N; i++) a[i] *= 2;                // @ the device wrote it here
}

static double *newer_on_device(void) {
  double *a = ones();
#pragma acc enter data copyin(a[0:N])  // @ it was mapped here
  twice(a, acc_async_sync);
  return a;
}

static void no_update_before_printf(void) {
  printf("%g\n", newer_on_device()[17]);  // @ error: the host reads a[17], which is newer on the device
}

static void no_update_before_fwrite(FILE *file) {
  fwrite(newer_on_device() + 2, 8, 5, file);  // @ error: the host reads a[2], which is newer on the device
}

static void no_update_before_memcpy(double *copy) {
  memcpy(copy, newer_on_device(), 16);  // @ error: the host reads a[0], which is newer on the device
}

static void too_short_an_update(void) {
  double *a = newer_on_device();
#pragma acc update self(a[0:N - 1])
  for (int i = 0; i < N; i++) sink = a[i];  // @ error: the host reads a[69], which is newer on the device
}

static void copyin_for_copy(void) {
  static int grid[5][7];
#pragma acc parallel loop collapse(2) create(grid)
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 7; j++) grid[i][j] = 3;  // @ the device wrote it here
  sink = grid[3][4];  // @ error: the host reads grid[3][4], whose newer value was never copied back
}

static void reduction_inside_a_data_region(void) {
  double total = 0;
#pragma acc data copy(total)
  {
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < N; i++) total += i;
    sink = total;  // @ error: the host reads total, which is newer on the device
  }
}

static void copyout_for_copy(double *b) {
#pragma acc parallel loop copyout(b[0:N])  // @ it was mapped here, without its value
  for (int i = 0; i < N; i++) b[i] += 1;   // @ which was never set there
}

static void copyout_of_more_than_is_written(double *b) {
#pragma acc parallel loop copyout(b[0:N])  // @ it was copied here
  for (int i = 1; i < N; i++) b[i] = 5;
  sink = b[0];  // @ error: the host reads b[0], which was copied from a device that never set it
}

static void no_update_after_a_host_write(double *b) {
#pragma acc data copy(b[0:N])
  {
    b[9] = 4;  // @ the host wrote it here
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] += 1;  // @ error: the device reads b[9], which is newer on the host
  }
}

static void no_update_after_a_library_write(double *b) {
#pragma acc data copy(b[0:N])  // @ it was mapped here, and a library has since written it
  {
    sscanf("2.5", "%lf", &b[11]);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] += 1;  // @ error: the device reads b[11], which is newer on the host
  }
}

static void no_update_of_a_scalar(double *b) {
  double step = 1;
#pragma acc data copyin(step)
  {
    step = 2;  // @ the host wrote it here
#pragma acc kernels copy(b[0:N])
    for (int i = 0; i < N; i++) b[i] += step;  // @ error: the device reads step, which is newer on the host
  }
}

static void between_the_rows_of_a_section(double *b) {
  double grid[4][N] = {{0}};
#pragma acc parallel loop copyin(grid[0:4][0:N - 1]) copyout(b[0:N])
  for (int i = 0; i < N; i++) b[i] = grid[1][i];  // @ error: the device reads grid[1][69], which was never set there
}

static void histogram_without_atomic(int *bins) {
#pragma acc parallel loop copy(bins[0:3])
  for (int i = 0; i < N; i++) bins[i * i % 3] += 1;  // @ in a race with another iteration
}

static void shift_in_place(double *b, int by) {
  for (int i = 0; i < N; i++) b[i] = i;
#pragma acc parallel loop copy(b[0:N])
  for (int i = 0; i < N - 1; i++) b[i] = b[i + by];  // @ in a race with another iteration
}

static void shared_work_array(double *b) {
  double work[2];
#pragma acc parallel loop create(work) copy(b[0:N])
  for (int i = 0; i < N; i++) {
    work[i % 2] = i;  // @ in a race with another iteration
    b[i] = work[i % 2];
  }
}

static void read_before_the_wait(void) {
  double *a = newer_on_device();
#pragma acc update self(a[0:N]) async(1)  // @ that work was queued here
  sink = a[3];                            // @ error: the host reads a[3], while asynchronous work
#pragma acc wait
}

static void write_before_the_wait(void) {
  double *a = newer_on_device();
#pragma acc update device(a[0:N]) async(1)  // @ that work was queued here
  a[4] = 0;                                 // @ error: the host writes a[4], while asynchronous work
#pragma acc wait
}

static void update_before_the_wait(void) {
  double *a = newer_on_device();
  twice(a, 2);
#pragma acc update self(a[5:9])  // @ error: this copies a[5], while asynchronous work
#pragma acc wait
}

static void two_queues_without_a_wait(void) {
  double *a = newer_on_device();
  twice(a, 2);
#pragma acc parallel loop present(a[0:N]) async(3)
  for (int i = 0; i < 1; i++) a[i] = 7;  // @ error: the device writes a[0], while asynchronous work
#pragma acc wait
}

static void mapped_by_a_routine(double *b) {
  acc_copyin(b, N * sizeof *b);
#pragma acc parallel loop present(b[0:N])
  for (int i = 0; i < N; i++) b[i] = 6;
  sink = b[8];  // @ error: the host reads b[8], which is newer on the device
}

static void free_while_mapped(void) {
  free(newer_on_device());  // @ error: the host frees a, which is still on the device
}

static void neighbour_read_before_its_own_update(double *b, int by) {
#pragma acc parallel loop copy(b[0:N])
  for (int i = 0; i < N - 1; i++) b[i] += b[i + by];  // @ error: the device writes b[1], in a race
}

static void private_on_the_outer_loop(double *b) {
  double work[3];
#pragma acc parallel loop gang private(work) copy(b[0:N])
  for (int row = 0; row < 2; row++) {
    work[2] = 2;
#pragma acc loop vector
    for (int i = 0; i < N / 2; i++) {
      work[i % 2] = i;  // @ error: the device writes work, in a race
      b[row * N / 2 + i] = work[i % 2] * work[2];
    }
  }
}

static void update_of_more_than_changed(void) {
  double *a = newer_on_device();
  a[0] = 9;
#pragma acc update device(a[0:N])
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] += 1;  // @ error: the device reads a[1], which a copy from the host has set back
}

static void host_write_inside_a_data_region(double *b) {
#pragma acc data copy(b[0:N])
  b[3] = 7;     // @ the host wrote it here
  sink = b[3];  // @ error: the host reads b[3], which a copy from the device has set back
}

static void member_without_update(void) {
  struct { float x, y; double mass; } *bodies = calloc(N, sizeof *bodies);
#pragma acc data copy(bodies[0:N])
  {
    bodies[7].mass = 3;  // @ the host wrote it here
#pragma acc parallel loop
    for (int i = 0; i < N; i++) bodies[i].x = bodies[i].mass;  // @ error: the device reads bodies[7].mass, which is newer
  }
}

static void row_without_update(void) {
  double *storage[3] = {ones(), ones(), ones()}, **rows = storage;
#pragma acc data copy(rows[0:3][0:N])
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) rows[2][i] = 0;
    sink = rows[2][5];  // @ error: the host reads rows[2][5], which is newer on the device
  }
}

static void clear(double *device) { memset(device, 0, 2 * sizeof *device); }

static void written_through_host_data(double *b) {
#pragma acc data copy(b[0:N])
  {
#pragma acc host_data use_device(b)  // @ it was written on the device through this
    clear(b);
    sink = b[2];
    sink = b[1];  // @ error: the host reads b[1], which is newer on the device
  }
}

int main(int count, char **arguments) {
  no_update_before_printf();
  no_update_before_fwrite(tmpfile());
  no_update_before_memcpy(ones());
  too_short_an_update();
  copyin_for_copy();
  reduction_inside_a_data_region();
  copyout_for_copy(ones());
  copyout_of_more_than_is_written(ones());
  no_update_after_a_host_write(ones());
  no_update_after_a_library_write(ones());
  no_update_of_a_scalar(ones());
  between_the_rows_of_a_section(ones());
  histogram_without_atomic(calloc(3, sizeof(int)));
  shift_in_place(ones(), count);
  shared_work_array(ones());
  read_before_the_wait();
  write_before_the_wait();
  update_before_the_wait();
  two_queues_without_a_wait();
  mapped_by_a_routine(ones());
  neighbour_read_before_its_own_update(ones(), count);
  private_on_the_outer_loop(ones());
  update_of_more_than_changed();
  host_write_inside_a_data_region(ones());
  member_without_update();
  row_without_update();
  written_through_host_data(ones());
  free_while_mapped();
}
