# Arrays of more than 2^31 elements, of which only the ends are touched, so that the host needs little memory.

cat >ends.c <<'END'
#include "check.h"

int main(void) {
  long count = (1L << 32) + 77, first = count - 1001, sum = 0;
  unsigned char *bytes = calloc(count, 1);
  CHECK(bytes);
#pragma acc parallel loop copyout(bytes[first:1001])
  for (long i = first; i < count; i++) bytes[i] = i % 251;
#pragma acc kernels
  for (size_t i = first; i < count; i++) sum += bytes[i] - i % 251 + 1;
  CHECK_EQUAL(sum, 1001);
  for (long i = first; i < count; i++) CHECK_EQUAL(bytes[i], i % 251);
}
END
cat >corner.f90 <<'END'
program corner
  implicit none
  integer, parameter :: n = 66001
  integer(1), allocatable :: a(:, :)
  integer :: i, j
  allocate (a(n, n))
  !$acc parallel loop collapse(2) copyout(a(:, n - 2:n))
  do j = n - 2, n
    do i = 1, n
      a(i, j) = mod(i + 3 * j, 127)
    end do
  end do
  if (any(a(:, n - 2:n) /= reshape([((mod(i + 3 * j, 127), i = 1, n), j = n - 2, n)], [n, 3]))) error stop 'corner'
end program
END
accc -O2 "-ta=${TARGETS// /,}" -I "$SUPPORT/../../programs/support" ends.c -o ends -lm
accf90 -O2 "-ta=${TARGETS// /,}" corner.f90 -o corner
for target in $TARGETS; do
  ACC_DEVICE_TYPE=$target succeeds ./ends
  ACC_DEVICE_TYPE=$target succeeds ./corner
done
