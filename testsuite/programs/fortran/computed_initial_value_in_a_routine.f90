! A routine's variable that nothing changes keeps its initial value, whichever functions compute that.
module tables
  implicit none
contains
  integer function entry_of(i, j)
    !$acc routine seq
    integer, intent(in) :: i, j
    integer :: rows(0:1, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3], order=[2, 1])
    real :: factorial = gamma(4.0)
    entry_of = rows(i, j) + 10 * nint(factorial)
  end function
end module

program initial
  use tables
  implicit none
  integer :: got(3), j
  !$acc parallel loop copyout(got)
  do j = 1, 3
    got(j) = entry_of(1, j)
  end do
  if (any(got /= [64, 65, 66])) error stop 'initial'
end program
