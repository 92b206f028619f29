! Advection and diffusion with periodic boundaries: two regions fill the halo before each step.
#include "../common/fortran.h"

subroutine transport(n, m, v, u)
  integer, intent(in) :: n, m
  real(8), intent(inout) :: v(0:n+1, 0:m+1), u(0:n+1, 0:m+1)
  integer :: i, j
  !$acc parallel loop default(present)
  do j = 1, m
    u(0, j) = u(n, j)
    u(n+1, j) = u(1, j)
  end do
  !$acc parallel loop default(present)
  do i = 1, n
    u(i, 0) = u(i, m)
    u(i, m+1) = u(i, 1)
  end do
  !$acc parallel loop collapse(2) default(present)
  !$omp parallel do
  do j = 1, m
    do i = 1, n
      v(i, j) = 0.5d0 * u(i, j) + 0.2d0 * u(i-1, j) + 0.05d0 * u(i+1, j) + 0.15d0 * u(i, j-1) + 0.1d0 * u(i, j+1)
    end do
  end do
end subroutine

subroutine advance(n, m, u, v)
  integer, intent(in) :: n, m
  real(8), intent(inout) :: u(0:n+1, 0:m+1), v(0:n+1, 0:m+1)
  integer :: step
  do step = 1, 32
    call transport(n, m, v, u)
    call transport(n, m, u, v)
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 7000 / SHRINK, m = 5000 / SHRINK, i
  real(8), allocatable :: u(:), v(:)
  allocate(u((n + 2) * (m + 2)))
  FILL(u, 1)
  v = u
  !$acc data copy(u) copyin(v)
  TIME(call advance(n, m, u, v))
  !$acc end data
  CHECKSUM(u)
  call report('torus', total)
end program
