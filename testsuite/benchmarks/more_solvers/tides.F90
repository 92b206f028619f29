! Shallow water with friction in a small basin, forced at one shore: four short regions a step.
#include "../common/fortran.h"

subroutine advance(n, h, u, v)
  integer, intent(in) :: n
  real(8), intent(inout) :: h(n, n), u(n, n), v(n, n)
  integer :: step
  do step = 1, 500
    !$acc kernels default(present)
    h(:, 1) = 0.5d0 * (h(:, 2) + 1)
    !$acc end kernels
    !$acc kernels default(present)
    u(1:n-1, :) = 0.99d0 * u(1:n-1, :) - 0.2d0 * (h(2:n, :) - h(1:n-1, :))
    !$acc end kernels
    !$acc kernels default(present)
    v(:, 1:n-1) = 0.99d0 * v(:, 1:n-1) - 0.2d0 * (h(:, 2:n) - h(:, 1:n-1))
    !$acc end kernels
    !$acc kernels default(present)
    h(2:n, 2:n) = h(2:n, 2:n) - 0.2d0 * (u(2:n, 2:n) - u(1:n-1, 2:n) + v(2:n, 2:n) - v(2:n, 1:n-1))
    !$acc end kernels
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 192 / SHRINK, i
  real(8), allocatable, dimension(:) :: h, u, v
  allocate(h(n * n), u(n * n), v(n * n), source=0d0)
  FILL(h, 1)
  !$acc data copy(h) copyin(u, v)
  TIME(call advance(n, h, u, v))
  !$acc end data
  CHECKSUM(h)
  call report('tides', total)
end program
