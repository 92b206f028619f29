! A scalar pointer sees stores to its element of an assumed-size array, or of a component that a routine reaches.
!@ flags: -w
module scaling
  implicit none
  type box
    real(8), pointer :: a(:)
  end type
contains
  subroutine divide_all(n, a)
    integer :: n, i
    real(8), target :: a(*)
    real(8), pointer :: pivot
    pivot => a(5)
    !$acc kernels
    do i = 1, n
      a(i) = a(i) / pivot
    end do
    !$acc end kernels
  end subroutine

  subroutine divide_one(t, i, by)
    !$acc routine seq
    type(box) :: t
    integer :: i
    real(8), value :: by
    t%a(i) = t%a(i) / by
  end subroutine
end module

program main
  use scaling
  implicit none
  integer, parameter :: n = 4000
  real(8), target :: a(n)
  real(8), pointer :: pivot
  type(box) :: t
  integer :: i
  a = 4
  call divide_all(n, a)
  if (any(a(:5) /= 1) .or. any(a(6:) /= 4)) error stop 1
  allocate(t%a(n))
  t%a = 4
  pivot => t%a(5)
  !$acc kernels
  do i = 1, n
    call divide_one(t, i, pivot)
  end do
  !$acc end kernels
  if (any(t%a(:5) /= 1) .or. any(t%a(6:) /= 4)) error stop 2
end program
