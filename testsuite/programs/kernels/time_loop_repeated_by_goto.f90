! A scalar that a time loop carries keeps its value when a jump back runs that loop again.
program time_loop_repeated_by_goto
  implicit none
  integer :: a(64), b(64), i, step, k, rounds, expected
  b = 0
  k = 1
  rounds = 0
  !$acc kernels
10 do step = 1, 8
    k = mod(k * 3, 1009)
    do i = 1, 64
      a(i) = b(i) + k
    end do
    do i = 1, 64
      b(i) = a(65 - i)
    end do
  end do
  rounds = rounds + 1
  if (rounds < 3) goto 10
  !$acc end kernels
  k = 1
  expected = 0
  do step = 1, 24
    k = mod(k * 3, 1009)
    expected = expected + k
  end do
  if (any(b /= expected)) error stop 1
end program
