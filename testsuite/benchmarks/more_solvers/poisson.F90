! Jacobi's method with nine points and a source, in array syntax, with a copy back and the time loop inside one region.
#include "../common/fortran.h"

subroutine relax(n, u, next, f)
  integer, intent(in) :: n
  real(8), intent(inout) :: u(n, n), next(n, n)
  real(8), intent(in) :: f(n, n)
  integer :: step
  !$acc kernels default(present)
  do step = 1, 60
    !$omp parallel workshare
    next(2:n-1, 2:n-1) = 0.2d0 * (u(1:n-2, 2:n-1) + u(3:n, 2:n-1) + u(2:n-1, 1:n-2) + u(2:n-1, 3:n)) &
      + 0.05d0 * (u(1:n-2, 1:n-2) + u(3:n, 1:n-2) + u(1:n-2, 3:n) + u(3:n, 3:n)) + 0.001d0 * f(2:n-1, 2:n-1)
    u(2:n-1, 2:n-1) = next(2:n-1, 2:n-1)
    !$omp end parallel workshare
  end do
  !$acc end kernels
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 4001 / SHRINK, i
  real(8), allocatable :: u(:), next(:), f(:)
  allocate(u(n * n), next(n * n), f(n * n))
  FILL(u, 1)
  FILL(f, 2)
  !$acc data copy(u) copyin(f) create(next)
  TIME(call relax(n, u, next, f))
  !$acc end data
  CHECKSUM(u)
  call report('poisson', total)
end program
