! Diffusion in three dimensions: one procedure, called with its arguments in either order.
#include "../common/fortran.h"

subroutine diffuse(n, v, u)
  integer, intent(in) :: n
  real, intent(inout) :: v(n, n, n)
  real, intent(in) :: u(n, n, n)
  integer :: i, j, k
  !$acc parallel loop collapse(3) default(present)
  !$omp parallel do
  do k = 2, n - 1
    do j = 2, n - 1
      do i = 2, n - 1
        v(i, j, k) = 0.4 * u(i, j, k) + 0.1 * (u(i-1, j, k) + u(i+1, j, k) + u(i, j-1, k) + u(i, j+1, k) &
                                             + u(i, j, k-1) + u(i, j, k+1))
      end do
    end do
  end do
end subroutine

subroutine advance(n, u, v)
  integer, intent(in) :: n
  real, intent(inout) :: u(n, n, n), v(n, n, n)
  integer :: step
  do step = 1, 20
    call diffuse(n, v, u)
    call diffuse(n, u, v)
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 451 / SHRINK, i
  real, allocatable :: u(:), v(:)
  allocate(u(n**3), v(n**3))
  FILL(u, 1)
  v = u
  !$acc data copy(u) copyin(v)
  TIME(call advance(n, u, v))
  !$acc end data
  CHECKSUM(u)
  call report('diffusion', total)
end program
