! One of each thing that a module file can hold, for the tests and the fuzzer.
module base
  integer, parameter :: wp = 8
  type shape
    integer :: sides = 3
  end type
end module
module m
  use base, dp => wp
  use iso_c_binding, only: c_ptr
  real(dp), parameter :: table(2, 0:1) = reshape([1.5_dp, -2._dp, 0._dp, 0.1_dp], [2, 2])
  character(*), parameter :: text = 'it''s' // achar(10)
  real, allocatable, target :: field(:, :)
  integer, bind(c, name='Count') :: count
  real :: one, two(3), same, alike
  real, private :: hidden
  common /pair/ one, two
  equivalence (same, alike)
  type, extends(shape) :: polygon
    class(shape), allocatable :: inner
    type(c_ptr) :: handle
  contains
    procedure, pass(self) :: scaled
    generic :: operator(*) => scaled
  end type
  interface twice
    module procedure twice_real
  end interface
  interface assignment(=)
    module procedure assign
  end interface
  interface
    subroutine outer()
    end subroutine
  end interface
  private :: twice_real
  !$acc declare create(field)
contains
  elemental real function twice_real(x)
    !$acc routine seq
    real, intent(in) :: x
    twice_real = 2 * x
  end function
  function scaled(a, self) result(r)
    !$acc routine vector
    real, intent(in) :: a(2:)
    class(polygon), intent(in) :: self
    real :: r(2 * size(a) + count)
  end function
  subroutine assign(to, from)
    type(shape), intent(out) :: to
    integer, intent(in) :: from
  end subroutine
end module
