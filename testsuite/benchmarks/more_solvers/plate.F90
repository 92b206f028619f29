! A first port with no data directive: a sweep, a copy of the whole array, and an insulated edge.
#include "../common/fortran.h"

subroutine cool(n, t, old)
  integer, intent(in) :: n
  real(8), intent(inout) :: t(n, n), old(n, n)
  integer :: step, i, j
  do step = 1, 100
    !$acc kernels
    !$omp parallel workshare
    old = t
    !$omp end parallel workshare
    !$acc end kernels
    !$acc kernels
    !$omp parallel do
    do j = 2, n - 1
      do i = 2, n - 1
        t(i, j) = old(i, j) + 0.2d0 * (old(i-1, j) + old(i+1, j) + old(i, j-1) + old(i, j+1) - 4 * old(i, j))
      end do
    end do
    t(:, n) = t(:, n - 1)
    !$acc end kernels
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 3000 / SHRINK, i
  real(8), allocatable :: t(:), old(:)
  allocate(t(n * n), old(n * n), source=0d0)
  FILL(t, 1)
  TIME(call cool(n, t, old))
  CHECKSUM(t)
  call report('plate', total)
end program
