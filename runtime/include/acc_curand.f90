! cuRAND's generators for device code. gfortran makes the modules from this file, and a link that needs the routines
! compiles it. Every kind of state is Philox4x32-10 (Salmon and others, 2011), which starts anywhere at no cost.
module acc_curand
  implicit none
  private
  public :: curandState, curand_init, curandGetXORWOW, curand_uniform, curand_uniform_double, curand_normal, &
    curand_normal_double, curand_log_normal, curand_log_normal_double

  integer(8), parameter :: low16 = 2_8**16 - 1, low32 = 2_8**32 - 1

  ! `words` are those of the four that `position` lies among.
  type curandState
    integer(8) :: seed, sequence, position, words(0:3)
  end type

  interface curand_init
    module procedure init444, init448, init484, init488, init844, init848, init884, init888
  end interface
contains
  ! Generated: the others convert their arguments, and call init888.
  include 'acc_curand_init.h'

  subroutine init888(seed, sequence, offset, state)
    !$acc routine seq
    integer(8), value :: seed, sequence, offset
    type(curandState) :: state
    state%seed = seed
    state%sequence = sequence
    state%position = offset
    if (iand(offset, 3_8) /= 0) call fill(state)
  end subroutine

  subroutine fill(state)
    !$acc routine seq
    type(curandState) :: state
    integer(8) :: x0, x1, x2, x3, high0, low0, high2, low2, round
    x0 = ibits(state%position, 2, 32)
    x1 = shiftr(state%position, 34)
    x2 = iand(state%sequence, low32)
    x3 = shiftr(state%sequence, 32)
    do round = 0, 9
      call multiply(x0, int(z'd2511f53', 8), high0, low0)
      call multiply(x2, int(z'cd9e8d57', 8), high2, low2)
      x0 = ieor(ieor(high2, x1), iand(iand(state%seed, low32) + round * int(z'9e3779b9', 8), low32))
      x2 = ieor(ieor(high0, x3), iand(shiftr(state%seed, 32) + round * int(z'bb67ae85', 8), low32))
      x1 = low2
      x3 = low0
    end do
    state%words = [x0, x1, x2, x3]
  end subroutine

  ! The halves of a product that a signed integer could not hold.
  subroutine multiply(a, b, high, low)
    !$acc routine seq
    integer(8), intent(in) :: a, b
    integer(8), intent(out) :: high, low
    low = a * iand(b, low16)
    high = a * shiftr(b, 16) + shiftr(low, 16)
    low = ior(shiftl(iand(high, low16), 16), iand(low, low16))
    high = shiftr(high, 16)
  end subroutine

  integer(8) function next_word(state)
    !$acc routine seq
    type(curandState) :: state
    if (iand(state%position, 3_8) == 0) call fill(state)
    next_word = state%words(iand(state%position, 3_8))
    state%position = state%position + 1
  end function

  ! The name `curand` would clash with the host's module.
  integer(4) function curandGetXORWOW(state)
    !$acc routine seq
    type(curandState) :: state
    curandGetXORWOW = int(shifta(shiftl(next_word(state), 32), 32), 4)
  end function

  ! Above 0, and at most 1.
  real(4) function curand_uniform(state)
    !$acc routine seq
    type(curandState) :: state
    curand_uniform = real(next_word(state), 4) * 2.0_4**(-32) + 2.0_4**(-33)
  end function

  real(8) function curand_uniform_double(state)
    !$acc routine seq
    type(curandState) :: state
    integer(8) :: first
    first = next_word(state)
    curand_uniform_double = real(ieor(first, shiftl(next_word(state), 21)), 8) * 2.0_8**(-53) + 2.0_8**(-54)
  end function

  real(4) function curand_normal(state)
    !$acc routine seq
    type(curandState) :: state
    real(4) :: radius
    radius = sqrt(-2 * log(curand_uniform(state)))
    curand_normal = radius * sin(8 * atan(1.0_4) * curand_uniform(state))
  end function

  real(4) function curand_log_normal(state, mean, stddev)
    !$acc routine seq
    type(curandState) :: state
    real(4), value :: mean, stddev
    curand_log_normal = exp(mean + stddev * curand_normal(state))
  end function

  real(8) function curand_normal_double(state)
    !$acc routine seq
    type(curandState) :: state
    real(8) :: radius
    radius = sqrt(-2 * log(curand_uniform_double(state)))
    curand_normal_double = radius * sin(8 * atan(1.0_8) * curand_uniform_double(state))
  end function

  real(8) function curand_log_normal_double(state, mean, stddev)
    !$acc routine seq
    type(curandState) :: state
    real(8), value :: mean, stddev
    curand_log_normal_double = exp(mean + stddev * curand_normal_double(state))
  end function
end module

module curand_device
  use acc_curand, curandStateXORWOW => curandState, curandStateMRG32k3a => curandState, &
    curandStatePhilox4_32_10 => curandState
  use acc_curand, only: curandGetXORWOW, curandGetMRG32k3a => curandGetXORWOW, curandGetPhilox4_32_10 => curandGetXORWOW
end module

module openacc_curand
  use curand_device
end module
