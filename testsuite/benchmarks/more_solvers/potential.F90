! Damped Jacobi in single precision on an oblong grid, until the largest change is small.
#include "../common/fortran.h"

subroutine solve(n, m, a, next, change)
  integer, intent(in) :: n, m
  real, intent(inout) :: a(n, m), next(n, m)
  real, intent(out) :: change
  integer :: i, j, iteration
  do iteration = 1, 80
    change = 0
    !$acc kernels default(present)
    !$omp parallel do reduction(max:change)
    do j = 2, m - 1
      do i = 2, n - 1
        next(i, j) = 0.2 * a(i, j) + 0.3 * (a(i-1, j) + a(i+1, j)) + 0.1 * (a(i, j-1) + a(i, j+1))
        change = max(change, abs(next(i, j) - a(i, j)))
      end do
    end do
    !$omp parallel workshare
    a(2:n-1, 2:m-1) = next(2:n-1, 2:m-1)
    !$omp end parallel workshare
    !$acc end kernels
    if (change < 1e-7) exit
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  real :: change
  integer :: n = 9000 / SHRINK, m = 4500 / SHRINK, i
  real, allocatable :: a(:), next(:)
  allocate(a(n * m), next(n * m))
  FILL(a, 1)
  !$acc data copy(a) create(next)
  TIME(call solve(n, m, a, next, change))
  !$acc end data
  CHECKSUM(a)
  call report('potential', total * (1 + change))
end program
