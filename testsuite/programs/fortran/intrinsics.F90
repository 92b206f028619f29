! Each elemental function is computed in a region and on the host, from the same arguments.
program intrinsics
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 23, most = 70
  real(8) :: got(most, n), want(most, n), xs(n), x, y
  integer(8) :: got_bits(most, n), want_bits(most, n)
  complex(8) :: got_complex(most, n), want_complex(most, n), z
  complex :: w
  real :: s
  integer :: ks(n), i, k, count, moved
  integer(1) :: byte

  xs = [(0.37d0 * (i - 12) + 0.05d0, i = 1, n)]
  ks = [((i - 12) * 123456789, i = 1, n)]
  got = 0
  want = 0
  got_bits = 0
  want_bits = 0
  got_complex = 0
  want_complex = 0
#define REALS got
#define INTEGERS got_bits
#define COMPLEXES got_complex
  !$acc parallel loop copy(got, got_bits, got_complex)
#include "support/elemental_intrinsics.inc"
#undef REALS
#undef INTEGERS
#undef COMPLEXES
#define REALS want
#define INTEGERS want_bits
#define COMPLEXES want_complex
#include "support/elemental_intrinsics.inc"
  do k = 1, most
    if (.not. all(abs(got(k, :) - want(k, :)) <= 1d-12 * abs(want(k, :)) + 1d-300)) call fail('real', k)
    if (any(got_bits(k, :) /= want_bits(k, :))) call fail('integer', k)
    if (.not. all(abs(got_complex(k, :) - want_complex(k, :)) <= 1d-12 * abs(want_complex(k, :)))) call fail('complex', k)
  end do
contains
  subroutine fail(what, row)
    character(*) :: what
    integer :: row
    print *, what, ' result', row
    error stop
  end subroutine
end program
