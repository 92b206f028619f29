! The indices of a running sum's nest have their last values afterwards, also around a long inner loop or in a loop of one trip.
program indices_after_scan
  implicit none
  integer :: table(300, 3000), counts(3000), starts(3000), i, j, k, total, n, m
  n = 3000 + command_argument_count()
  m = 300 + command_argument_count()
  counts = 2
  i = -1
  j = -1
  total = 0
  !$acc kernels
  do i = 1, n
    total = total + counts(i)
    do j = 1, m
      table(j, i) = total + j
    end do
  end do
  !$acc end kernels
  if (total /= 2 * n .or. table(m, n) /= 2 * n + m) error stop 1
  if (i /= n + 1 .or. j /= m + 1) error stop 2

  k = -1
  starts(1) = 0
  !$acc kernels
  do k = 1, 1
    do i = 2, n
      starts(i) = starts(i - 1) + counts(i)
    end do
  end do
  !$acc end kernels
  if (starts(n) /= 2 * (n - 1) .or. i /= n + 1) error stop 3
  if (k /= 2) error stop 4
end program
