! A stop in a kernel ends the program with its own message and status, while other threads wait at a barrier.
!@ exit: 5
!@ stderr: stopping.f90:13: ERROR STOP 5
!@ stdout-not: went on
program stopping
  implicit none
  integer :: sums(7), total, i, j

  !$acc parallel loop gang vector_length(64) private(total) copyout(sums)
  do i = 1, 7
    total = 0
    if (i == 9) error stop 4
    if (i == 3) error stop 5
    !$acc loop vector reduction(+:total)
    do j = 1, 101
      total = total + j
    end do
    sums(i) = total
  end do
  print *, 'went on', sums
end program
