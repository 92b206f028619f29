! A module variable gives its size to an automatic array in a function that a recursive routine calls.
!@ targets: nvidia emulate multicore host
module columns
  implicit none
  integer :: nz
  !$acc declare create(nz)
contains
  integer function total(k)
    !$acc routine seq
    integer :: k, t(nz), i
    do i = 1, k
      t(i) = i
    end do
    total = 0
    do i = 1, k
      total = total + t(i) + t(k + 1 - i)
    end do
  end function

  recursive integer function totals(k) result(s)
    !$acc routine seq
    integer :: k
    s = 0
    if (k > 0) s = total(k) + totals(k - 1)
  end function
end module

program main
  use columns
  implicit none
  integer :: r(12), j
  nz = 12
  !$acc update device(nz)
  !$acc parallel loop
  do j = 1, 12
    r(j) = totals(j)
  end do
  if (any(r /= [(j * (j + 1) * (j + 2) / 3, j = 1, 12)])) error stop
end program
