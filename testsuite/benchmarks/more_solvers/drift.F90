! Advection and diffusion on a torus without a halo: the subscripts wrap round, and move_alloc swaps the arrays.
#include "../common/fortran.h"

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 6000 / SHRINK, m = 4500 / SHRINK, i
  real(8), allocatable :: first(:), u(:, :), v(:, :)
  allocate(first(n * m), v(n, m))
  FILL(first, 1)
  u = reshape(first, [n, m])
  !$acc data copy(u) create(v)
  TIME(call advance())
  !$acc end data
  first = reshape(u, [n * m])
  CHECKSUM(first)
  call report('drift', total)
contains
  subroutine advance()
    real(8), allocatable :: spare(:, :)
    integer :: step, i, j
    do step = 1, 64
      !$acc parallel loop collapse(2) default(present)
      !$omp parallel do
      do j = 1, m
        do i = 1, n
          v(i, j) = 0.5d0 * u(i, j) + 0.2d0 * u(modulo(i - 2, n) + 1, j) + 0.05d0 * u(mod(i, n) + 1, j) &
            + 0.15d0 * u(i, modulo(j - 2, m) + 1) + 0.1d0 * u(i, mod(j, m) + 1)
        end do
      end do
      call move_alloc(u, spare)
      call move_alloc(v, u)
      call move_alloc(spare, v)
    end do
  end subroutine
end program
