! A loop whose bounds read its own index, and that could have been left early, ends with the index one step past its last trip.
!@ flags: -w
program search_from_own_index
  implicit none
  integer :: a(64), i, j
  a = 0
  a(60) = 1
  i = 1
  j = 10
  !$acc kernels
  do i = i + 1, 30, 4
    if (a(i) == 1) exit
  end do
  do j = j + 1, j + 5
    if (a(j) == 1) exit
  end do
  !$acc end kernels
  if (i /= 34) error stop 1
  if (j /= 16) error stop 2
end program
