// Only a section's own bytes move, also when it is large enough to go through the pinned buffers.
//@ targets: nvidia emulate opencl
//@ unchecked: it reads stale values on purpose, to see what was copied
#include "check.h"
#include <openacc.h>

static void box(int depth, int height, int width, const int first[3], const int count[3], int queue) {
  int(*a)[height][width] = malloc(depth * sizeof *a), *flat = &a[0][0][0], size = depth * height * width;
  int k0 = first[0], i0 = first[1], j0 = first[2], nk = count[0], ni = count[1], nj = count[2];
  for (int n = 0; n < size; n++) flat[n] = -n;
#pragma acc enter data copyin(flat[0:size])
  for (int n = 0; n < size; n++) flat[n] = n;
  unsigned long bytes = acc_bytesin();
#pragma acc update device(a[k0:nk][i0:ni][j0:nj]) async(queue)
  CHECK_EQUAL(acc_bytesin() - bytes, sizeof(int) * nk * ni * nj);
  for (int pass = 0; pass < 2; pass++) {
#pragma acc wait
    for (int n = 0; n < size; n++) flat[n] = 7;
    if (pass == 0) {
#pragma acc update self(a[k0:nk][i0:ni][j0:nj]) async(queue)
    } else {
#pragma acc exit data copyout(flat[0:size]) async(queue)
    }
#pragma acc wait
    for (int n = 0; n < size; n++) {
      unsigned k = n / width / height - k0, i = n / width % height - i0, j = n % width - j0;
      CHECK(flat[n] == (k < nk && i < ni && j < nj ? n : pass ? -n : 7));
    }
  }
  free(a);
}

int main(void) {
  for (int queue = acc_async_sync; queue <= acc_async_noval; queue++) {
    box(5, 7, 9, (int[]){1, 2, 3}, (int[]){3, 4, 5}, queue);
    box(5, 7, 9, (int[]){0, 0, 8}, (int[]){5, 7, 1}, queue);
    box(5, 7, 9, (int[]){2, 1, 0}, (int[]){3, 5, 9}, queue);
    box(1, 1501, 1003, (int[]){0, 3, 1}, (int[]){1, 1497, 1001}, queue);
    box(3, 1, 700001, (int[]){0, 0, 5}, (int[]){3, 1, 699991}, queue);
  }
}
