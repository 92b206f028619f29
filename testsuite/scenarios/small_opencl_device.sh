# A device that allows a block only 256 threads, as AMD's cards do, runs what was written for larger ones.
#@ needs: opencl

cat >wide.c <<'END'
#include "check.h"

enum { ROWS = 9, WIDTH = 1003 };
static long table[WIDTH][ROWS], by_rows[ROWS], by_columns[ROWS];

int main(void) {
  long total = 0;
#pragma acc parallel loop vector_length(1024) reduction(+:total)
  for (int i = 0; i < WIDTH; i++)
#pragma acc loop seq
    for (int j = 0; j < ROWS; j++) total += table[i][j] = i + j;
#pragma acc parallel loop gang worker num_workers(8) vector_length(64)
  for (int j = 0; j < ROWS; j++) {
    long sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < WIDTH; i++) sum += table[i][j];
    by_rows[j] = sum;
  }
  /* We choose 512 threads for these two. */
#pragma acc kernels
  for (int j = 0; j < ROWS; j++) {
    long sum = 0;
    for (int i = 0; i < WIDTH; i++) sum += table[i][j];
    by_columns[j] = sum;
  }
#pragma acc parallel loop vector reduction(+:total)
  for (int i = 0; i < WIDTH; i++) total += table[i][0];
  long first = WIDTH * (WIDTH - 1L) / 2;
  for (int j = 0; j < ROWS; j++) CHECK(by_rows[j] == first + j * WIDTH && by_columns[j] == by_rows[j]);
  CHECK_EQUAL(total, (ROWS + 1) * first + WIDTH * ROWS * (ROWS - 1) / 2);
}
END
succeeds accc -O2 -ta=opencl -I "$SUPPORT/../../programs/support" wide.c -o wide -lm
never_said warning

export ACC_DEVICE_TYPE=opencl ACC_NOTIFY=1
succeeds ./wide
said 'block=1024( |$)'
never_said warning

# Only PoCL can be made to pretend.
mkdir vendors
cp /etc/OpenCL/vendors/pocl.icd vendors
succeeds env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$PWD/vendors" POCL_MAX_WORK_GROUP_SIZE=256 ./wide
said 'wide.c:[0-9]+: warning: the block is larger than this device can launch \(256 threads\), and was cut to \[256\]'
said 'was cut to \[64x4\]'
[[ $(grep -c warning output.txt) == 2 ]] || fail 'a size that the program did not give drew a warning'
