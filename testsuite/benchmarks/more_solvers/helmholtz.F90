! Conjugate gradients in three dimensions, in array syntax, on a grid with a halo of zeros.
#include "../common/fortran.h"

subroutine solve(n, b, x, r, p, q)
  integer, intent(in) :: n
  real(8), intent(in) :: b(n, n, n)
  real(8), intent(inout) :: x(n, n, n), r(n, n, n), p(0:n+1, 0:n+1, 0:n+1), q(n, n, n)
  real(8) :: rho, next, alpha, curvature
  integer :: i, j, k, iteration
  !$acc kernels default(present)
  x = 0
  r = b
  p(1:n, 1:n, 1:n) = b
  rho = sum(r * r)
  !$acc end kernels
  do iteration = 1, 40
    !$acc parallel loop collapse(3) default(present)
    !$omp parallel do
    do k = 1, n
      do j = 1, n
        do i = 1, n
          q(i, j, k) = 6.01d0 * p(i, j, k) - p(i-1, j, k) - p(i+1, j, k) - p(i, j-1, k) - p(i, j+1, k) &
                                           - p(i, j, k-1) - p(i, j, k+1)
        end do
      end do
    end do
    !$acc kernels default(present)
    !$omp parallel workshare
    curvature = sum(p(1:n, 1:n, 1:n) * q)
    !$omp end parallel workshare
    !$acc end kernels
    alpha = rho / curvature
    !$acc kernels default(present)
    !$omp parallel workshare
    x = x + alpha * p(1:n, 1:n, 1:n)
    r = r - alpha * q
    next = sum(r * r)
    !$omp end parallel workshare
    !$acc end kernels
    if (next < 1d-20) exit
    !$acc kernels default(present)
    !$omp parallel workshare
    p(1:n, 1:n, 1:n) = r + next / rho * p(1:n, 1:n, 1:n)
    !$omp end parallel workshare
    !$acc end kernels
    rho = next
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 200 / SHRINK, i
  real(8), allocatable, dimension(:) :: b, x, r, p, q
  allocate(b(n**3), x(n**3), r(n**3), q(n**3), p((n + 2)**3), source=0d0)
  FILL(b, 1)
  !$acc data copyin(b, p) create(r, q) copy(x)
  TIME(call solve(n, b, x, r, p, q))
  !$acc end data
  CHECKSUM(x)
  call report('helmholtz', total)
end program
