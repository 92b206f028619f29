! An absent scalar that a data clause names may be passed on to a routine that stays a call.
!@ targets: nvidia emulate multicore host
module weights
  implicit none
contains
  recursive function total(n, weight) result(r)
    !$acc routine seq
    integer, intent(in) :: n
    real, intent(in), optional :: weight
    real :: r
    r = 1
    if (present(weight)) r = weight
    if (n > 1) r = r + total(n - 1, weight)
  end function

  subroutine fill(a, weight)
    real, intent(out) :: a(100)
    real, intent(in), optional :: weight
    integer :: i
    !$acc parallel loop copyout(a) copyin(weight)
    do i = 1, 100
      a(i) = total(3, weight)
    end do
  end subroutine
end module

program absent_scalar
  use weights
  implicit none
  real :: a(100)
  call fill(a, 2.0)
  if (any(a /= 6)) error stop 1
  call fill(a)
  if (any(a /= 3)) error stop 2
end program
