! What device code cannot do is refused at its line, and one error does not hide the next.
module refused
  implicit none
  type box
    real, allocatable :: v(:)
  contains
    procedure :: weight
  end type
contains
  real function weight(self)
    class(box) :: self
    weight = 1
  end function

  subroutine counter(x)
    !$acc routine seq
    real :: x
    integer :: calls = 0
    calls = calls + 1  !~ error: 'calls' is saved between calls
  end subroutine

  subroutine tables(x)
    !$acc routine seq
    real :: x
    real :: changed(2) = [1, 2]
    real, target :: pointed_to = 1
    real, pointer :: p
    p => pointed_to  !~ error: 'pointed_to' is saved between calls
    call pass_on(changed)  !~ error: 'changed' is saved between calls
  end subroutine

  subroutine pass_on(x)
    real :: x(2)
    call clear(x(2))
  end subroutine

  subroutine clear(x)
    real :: x
    x = 0
  end subroutine

  subroutine calls(x, list)
    real :: x
    real, allocatable :: list(:)
    character(8) :: word
    character(8), external :: any_length
    interface either
      subroutine of_allocatable(list)
        real, allocatable, intent(out) :: list(:)
      end subroutine
      subroutine of_pointer(list)
        real, pointer :: list(:)
      end subroutine
    end interface
    !$acc serial
    call either(list)  !~ error: no procedure of 'either' takes these arguments
    call of_allocatable(list)  !~ error: the host's data cannot be passed for 'list'
    word = any_length()  !~ error: whose result has the length '*'
    call leave(x, *1)  !~ error: an alternate return cannot be used
1   continue
    !$acc end serial
  end subroutine

  subroutine records(x)
    structure /inner/
      real :: v
    end structure
    structure /outer/
      real :: w
      record /inner/ part
    end structure
    record /outer/ one, many(3)
    real :: x
    !$acc serial
    one.w = x  !~ error: 'one' is a DEC record
    !~| help: derived type
    x = many(2).part.v  !~ error: 'many' is a DEC record
    one.part.v = x  !~ error: cannot reach a component through two dots
    !$acc end serial
  end subroutine

  subroutine allocations(x, n)
    real :: x(9), pointee(9)
    real, allocatable :: work(:)
    integer :: n, i
    pointer (address, pointee)
    !$acc parallel loop private(work)
    do i = 1, 9
      if (n > 0) allocate(work(n))
      x(i) = work(1)  !~ error: the private 'work' have to follow its 'allocate'
    end do
    !$acc parallel loop private(work)
    do i = 1, 9
      allocate(work(n))
      if (i > 1) then
        deallocate(work)
        allocate(work(i))  !~ error: the private 'work' have to follow its 'allocate'
      end if
      address = loc(x(i))
      pointee(1) = 0  !~ error: the Cray pointer of 'pointee' is the host's
    end do
  end subroutine

  subroutine region(a, b, object, quad, p, d)
    real, target :: a(9, 9), b(*)
    class(box) :: object
    integer(16) :: quad
    real, pointer :: p(:)
    type(box) :: one, other
    integer :: i, d
    do i = 1, 2
      !$acc kernels
      call random_number(a)  !~ error: the intrinsic 'random_number' cannot run in device code
      a(1, 1) = object%weight()
      a(1, 1) = real(quad)  !~ error: integer(16) cannot be used in device code
      one = other  !~ error: would allocate its components
      p => a(:, 1)  !~ error: the host's pointer 'p' cannot be changed
      a(:, 1) = sum(a, d)  !~ error: 'dim' has to be a constant
      if (d > 0) exit  !~ error: cannot jump out of a compute region
      !$acc end kernels
    end do
    !$acc parallel loop private(one)  !~ error: would share its allocatable components
    do i = 1, 9
      one%v(1) = i
    end do
    !$acc update device(b(2:))  !~ error: the size of 'b(2:)' is not known
  end subroutine
end module

character(*) function any_length()
  any_length = 'x'
end function
