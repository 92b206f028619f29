! An array whose elements only give the sizes of a routine's automatic array is on the device too.
module columns
  implicit none
contains
  integer function total(n, k)
    !$acc routine seq
    integer, intent(in) :: n, k
    integer :: t(n), i
    do i = 1, k
      t(i) = i
    end do
    total = 0
    do i = 1, k
      total = total + t(i) + t(k + 1 - i)
    end do
  end function
end module

program main
  use columns
  implicit none
  integer :: r(90), levels(90), j
  levels = [(j + 1, j = 1, 90)]
  !$acc parallel loop
  do j = 1, 90
    r(j) = total(levels(j), j)
  end do
  if (any(r /= [(j * (j + 1), j = 1, 90)])) error stop
end program
