! Gauss-Jordan elimination: for each pivot a region saves its row and column, and another updates the whole matrix.
#include "../common/fortran.h"

subroutine invert(n, a, source, row, column)
  integer, intent(in) :: n
  real, intent(in) :: source(n, n)
  real, intent(inout) :: a(n, n), row(n), column(n)
  integer :: i, j, k
  !$acc parallel loop collapse(2) default(present)
  do j = 1, n
    do i = 1, n
      a(i, j) = source(i, j) / n + merge(1, 0, i == j)
    end do
  end do
  do k = 1, n
    !$acc parallel loop default(present)
    do i = 1, n
      row(i) = merge(1 + a(k, k), a(k, i), i == k) / a(k, k)
      column(i) = a(i, k) - merge(1, 0, i == k)
    end do
    !$acc parallel loop collapse(2) default(present)
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        a(i, j) = a(i, j) - column(i) * row(j)
      end do
    end do
  end do
end subroutine

program main
  use benchmark
  implicit none
  real(8) :: total
  integer :: n = 1000 / SHRINK, i
  real, allocatable, dimension(:) :: a, source, row, column
  allocate(a(n * n), source(n * n), row(n), column(n))
  FILL(source, 1)
  !$acc data copyin(source) copyout(a) create(row, column)
  TIME(call invert(n, a, source, row, column))
  !$acc end data
  a = abs(a)
  CHECKSUM(a)
  call report('inverse', total)
end program
