! Constants that take their meaning from their surroundings: BOZ constants, and integers too large for their kind.
program constants
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: nothing(0) = 0, steps(5) = [1, 0, -1, 0, 2], moving = count(steps /= 0)
  real, parameter :: two = z'40000000'  !~ warning: BOZ
  type motion
    integer :: along(moving)
  end type
  type(motion) :: motions(2)
  integer(8) :: wide(8)
  integer :: narrow(9)
  integer(2) :: short
  character(2), parameter :: words(2) = ['ab', 'cd']
  character(4) :: word
  complex :: pair
  real(8) :: reals(9)

  wide = 7
  narrow = 6
  short = -1
  reals = 1
  !$acc serial copy(pair)
  wide(1) = wide(1) + 4294967296
  wide(2) = -3000000000
  wide(3) = mod(wide(3) * 1103515245, 2**31)
  wide(4) = iand(-wide(4), z'ffffffff')
  wide(5) = z'ffffffff'  !~ warning: BOZ
  wide(6) = wide(6) + z'80000000'
  wide(7) = ieor(narrow(1), z'80000000')
  wide(8) = iand(short, z'8000')
  narrow(1:3) = [z'10', o'10', b'10']
  narrow(4) = twice(z'ff') + z'1'
  narrow(5) = (narrow(5) .and. 3) + (narrow(5) .or. 1) + (.not. narrow(5)) + (narrow(5) .eqv. 5)
  narrow(6) = count(nothing > 0) + dot_product(nothing, nothing)
  narrow(7) = size(motions(1)%along)
  narrow(8) = dot_product(steps, steps) + sum(spread(2, 1, 3))
  narrow(9) = ishft(z'f', narrow(9))
  reals(1) = reals(1) / 4294967296
  reals(2) = real(z'3fc00000')
  reals(3) = dble(z'4008000000000000')
  reals(4) = z'4010000000000000'  !~ warning: BOZ
  reals(5) = two
  reals(6) = ieee_copy_sign(reals(6), -two)
  reals(7) = ieee_value(reals(7), ieee_negative_inf)
  reals(8) = ieee_value(two, ieee_positive_inf)
  reals(9) = ieee_value(reals(9), ieee_quiet_nan)
  pair = cmplx(z'40000000', short)
  word(1:2) = merge('ok', 'no', all(words(1:1)(1:1) == 'a'))
  word(3:) = ''
  call double(trim(word), word)
  !$acc end serial
  if (pair /= (2, -1) .or. word /= 'okok') error stop 'bits in cmplx, or substrings'
  call own_operator
  if (any(wide(:3) /= [4294967303_8, -3000000000_8, 1282155771_8])) error stop 'large integers'
  if (any(wide(4:) /= [4294967289_8, 4294967295_8, 2147483655_8, -2147483642_8, -32768_8])) error stop 'wide bits'
  if (any(narrow /= [16, 8, 2, 511, -2, 0, 3, 12, 960])) error stop 'narrow bits'
  if (any(reals(:6) /= [real(8) :: 0.5d0**32, 1.5, 3, 4, 2, -1])) error stop 'reals'
  if (reals(7) >= -huge(reals) .or. reals(8) <= huge(reals) .or. .not. ieee_is_nan(reals(9))) error stop 'classes'
contains
  subroutine double(from, to)
    character(*) :: from, to
    to = ''
    to = from // from
  end subroutine

  integer function twice(k)
    integer, intent(in) :: k
    twice = 2 * k
  end function
end program

! An operator that the program defines for integers comes before the bitwise one.
subroutine own_operator
  interface operator(.or.)
    integer function total(a, b)
      integer, intent(in) :: a, b
    end function
  end interface
  k = 3
  !$acc kernels
  k = k .or. k
  !$acc end kernels
  if (k /= 6) error stop 'a defined operator'
end subroutine

integer function total(a, b)
  integer, intent(in) :: a, b
  total = a + b
end function
