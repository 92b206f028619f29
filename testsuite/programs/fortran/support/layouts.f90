! Types with every kind of component, and constants that are not numbers, for module_layouts.f90.
module layouts
  use iso_c_binding, only: c_ptr
  implicit none
  real, parameter :: not_a_number = transfer(-1, 1.), infinity = transfer(255 * 2**23, 1.)
  type small
    integer(2) :: last
  end type
  type filled
    real :: values(3)
  end type
  type(filled), parameter :: nines(2) = [filled([1, 2, 3]), filled(9)]
  type text
    character(:), allocatable :: name, names(:)
    integer(2) :: last
  end type
  type anything
    class(*), allocatable :: one, many(:)
    integer(2) :: last
  end type
  type objects
    class(small), pointer :: one, many(:, :)
    integer(2) :: last
  end type
  type callback
    procedure(), pointer, nopass :: action
    integer(2) :: last
  end type
  type mixed
    logical(1) :: flags(3)
    complex(8) :: z
    character(5) :: names(2)
    integer(2) :: last
  end type
  type nested
    type(small) :: parts(0:2)
    real, pointer :: scalar
    real(10) :: wide
    integer(2) :: last
  end type
  type foreign
    type(c_ptr) :: address
    integer :: none(0)
    integer(2) :: last
  end type
  type, extends(text) :: longer
    character(:), pointer :: more
    integer(1) :: extra
  end type
end module
