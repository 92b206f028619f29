! A component that only an inner loop's clause reduces gets the whole nest's sum, as a scalar does.
program component_reduced_by_inner_loop
  implicit none
  type state
    real(8) :: energy, other
  end type
  integer, parameter :: n = 100
  type(state) :: x
  real(8) :: a(n, n)
  integer :: i, j
  a = 1
  x = state(0, 0)
  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector reduction(+:x%energy)
    do i = 1, n
      x%energy = x%energy + a(i, j)
    end do
  end do
  if (x%energy /= n * n) error stop 1

  !$acc kernels
  !$acc loop independent
  do j = 1, n
    !$acc loop reduction(+:x%energy)
    do i = 1, n
      x%energy = x%energy + a(i, j)
    end do
  end do
  !$acc end kernels
  if (x%energy /= 2 * n * n) error stop 2
end program
