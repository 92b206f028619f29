! An automatic array takes its size from a scalar's device copy, even if nothing else reads the scalar.
module columns
  implicit none
  integer :: nz
  !$acc declare create(nz)
contains
  integer function by_module(k)
    !$acc routine seq
    integer :: k, t(nz), i
    do i = 1, k
      t(i) = i
    end do
    by_module = 0
    do i = 1, k
      by_module = by_module + t(i) + t(k + 1 - i)
    end do
  end function

  integer function by_dummy(n, k)
    !$acc routine seq
    integer :: n, k, t(n), i
    do i = 1, k
      t(i) = i
    end do
    by_dummy = 0
    do i = 1, k
      by_dummy = by_dummy + t(i) + t(k + 1 - i)
    end do
  end function

  subroutine sweep(n, r)
    integer :: n, r(90), j
    !$acc parallel loop present(n)
    do j = 1, 90
      r(j) = by_dummy(n, j)
    end do
  end subroutine
end module

program main
  use columns
  implicit none
  integer :: r(90), n, j
  nz = 2
  n = 2
  !$acc update device(nz)
  !$acc data copyin(n)
  !$acc serial present(nz, n)
  nz = 90
  n = 90
  !$acc end serial
  !$acc parallel loop
  do j = 1, 90
    r(j) = by_module(j)
  end do
  if (any(r /= [(j * (j + 1), j = 1, 90)])) error stop 1
  r = 0
  call sweep(n, r)
  if (any(r /= [(j * (j + 1), j = 1, 90)])) error stop 2
  !$acc end data
end program
