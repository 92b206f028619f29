# A triad of 3 billion floats, with a transfer of that size each way.
# It needs 36 GB on the GPU and 12 GB on the host. A smaller GPU gets bytes in place of floats.
#@ needs: gpu

cat >triad.c <<'END'
#include "check.h"
#include <openacc.h>

int main(void) {
  long n = 3000000001, wrong = 0, sum = 0;
  if (acc_get_free_memory() < 3.1 * n * sizeof(ELEMENT)) return 77;
  ELEMENT *a = malloc(n * sizeof *a), *restrict b = acc_malloc(n * sizeof *b), *restrict c = acc_malloc(n * sizeof *c);
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = i % 101;
#pragma acc data copy(a[0:n]) deviceptr(b, c)
  {
#pragma acc kernels
    for (long i = 0; i < n; i++) b[i] = a[i], c[i] = i % 37;
#pragma acc parallel loop
    for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
#pragma acc parallel loop reduction(+:sum)
    for (long i = 0; i < n; i++) sum += a[i] == i % 101 + 3 * (i % 37);
  }
#pragma omp parallel for reduction(+:wrong)
  for (long i = 0; i < n; i++) wrong += a[i] != i % 101 + 3 * (i % 37);
  CHECK_EQUAL(wrong, 0);
  CHECK_EQUAL(sum, n);
  printf("%ld elements of %zu bytes are right\n", n, sizeof *a);
}
END
for element in float 'unsigned char'; do
  accc -O2 -mp -ta=nvidia "-DELEMENT=$element" -I "$SUPPORT/../../programs/support" triad.c -o triad -lm
  status=0
  ACC_DEVICE_TYPE=nvidia ./triad || status=$?
  ((status == 77)) || break
done
((status == 0)) || fail "status $status"
