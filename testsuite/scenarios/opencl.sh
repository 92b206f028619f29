# OpenCL with and without shared virtual memory, its cache of built programs, and a kernel that stops.
#@ needs: opencl

cat >rows.c <<'END'
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
  enum { ROWS = 3, BIG = 9000001 };
  /* The rows are too large to share one of the device's buffers. */
  double **rows = malloc(ROWS * sizeof *rows), *ends[ROWS], sum = 0;
  for (int i = 0; i < ROWS; i++) rows[i] = malloc(BIG * sizeof **rows);
#pragma acc data create(rows[0:ROWS][0:BIG], ends)
  {
#pragma acc parallel loop
    for (int i = 0; i < ROWS; i++) {
      assert(count == 1);
      ends[i] = &rows[i][BIG - 1];
      rows[i][BIG - 1] = i + 1;
    }
#pragma acc serial loop reduction(+:sum)
    for (int i = 0; i < ROWS; i++) sum += *ends[i];
  }
  printf("sum %g\n", sum);
}
END
accc -ta=radeon,keep rows.c -o rows
grep -q '^// rows.c:1[23] in main: grid' rows.cl || fail 'the kept source does not name its line'

for shared in 1 0; do
  succeeds env ACC_OPENCL_SVM=$shared ACC_NOTIFY=1 PGI_ACC_TIME=1 ./rows
  said '^launch kernel'
  said '^sum 6$'
done

accc -O2 -ta=opencl -I "$SUPPORT/../../programs/support" "$SUPPORT/../../programs/data/pointers.c" -o pointers -lm
succeeds env ACC_DEVICE_TYPE=opencl ACC_OPENCL_SVM=0 ./pointers

fails ./rows stop
said 'rows.c:14: .*count == 1'
never_said '^sum'

export ACC_OPENCL_CACHE=$PWD/cache
succeeds ./rows
[[ $(stat -c %a cache cache/* | xargs) == '700 600' ]] || fail 'others can read the cache'
touch -d yesterday cache/*
succeeds ./rows
said '^sum 6$'
[[ -z $(find cache -type f -mmin -60) ]] || fail 'the program was built again'
truncate -s -9 cache/*
succeeds ./rows
said '^sum 6$'

mkdir no_drivers
succeeds env OCL_ICD_VENDORS="$PWD/no_drivers" ./rows
said 'OpenCL'
said '^sum 6$'
fails env OCL_ICD_VENDORS="$PWD/no_drivers" ACC_DEVICE_TYPE=opencl ./rows

succeeds accelinfo
said '^OpenCL Device Number: *0'

fails env ACC_OPENCL_OPTIONS=-Dkernel=nonsense ./rows
said 'the program does not build'
said 'nonsense'
said 'rows.c main line:1[23]'

cat >misuse.c <<'END'
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static char a[1];
int main(int count, char **words) {
  long n = atol(words[1]);
  int status = 0;
  char *bytes = a;
#pragma acc enter data create(bytes[0:n])
  if (fork()) return wait(&status), WEXITSTATUS(status);
#pragma acc update self(bytes[0:n])
}
END
accc -ta=opencl misuse.c -o misuse
fails ./misuse 1
said 'forked after its parent had used OpenCL'
said 'misuse.c main line:11'
fails ./misuse $((1 << 42))
said 'Out of memory allocating 4398046511104 bytes'
said 'allows at most [0-9]+ bytes in one piece'
said 'misuse.c main line:9'
