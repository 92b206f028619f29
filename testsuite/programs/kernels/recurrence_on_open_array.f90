! A gang loop that a scalar keeps in order works on its array in place, whose declared size says nothing.
!@ flags: -w
subroutine work(n, a, other, carried)
  implicit none
  integer :: n, a(n, 1), other(n), carried, i, j
  !$acc parallel copy(a(1:n, 1:n), other, carried)
  !$acc loop gang
  do i = 1, n
    !$acc loop vector
    do j = 1, n
      a(j, i) = j
      a(j, i) = a(j, i) * other(j)
    end do
    a(i, i) = carried
    carried = carried + 2
  end do
  !$acc loop gang
  do i = 1, n
    other(i) = 0
  end do
  !$acc end parallel
end subroutine

program recurrence_on_open_array
  implicit none
  integer :: a(13, 13), other(13), carried
  other = 3
  carried = 1
  call work(13, a, other, carried)
  if (carried /= 27 .or. a(5, 5) /= 9 .or. a(4, 13) /= 12 .or. any(other /= 0)) error stop 1
end program
