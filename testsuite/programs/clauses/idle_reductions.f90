! A reduction leaves an array as it is if the code that updates it is switched off.
program idle_reductions
  implicit none
  logical, parameter :: wanted = .false.
  integer :: bins(50), total, i, n
  n = 100 + command_argument_count()
  bins = 3
  total = 5

  !$acc parallel copy(bins, total)
  !$acc loop reduction(+:bins, total)
  do i = 1, n
    if (wanted) bins(mod(i, 50) + 1) = bins(mod(i, 50) + 1) + 1
    if (wanted) total = total + 1
  end do
  !$acc end parallel

  !$acc parallel loop reduction(+:bins, total)
  do i = 1, n
    if (wanted) bins(1) = bins(1) + 1
  end do

  !$acc kernels loop reduction(max:bins, total)
  do i = 1, n
    if (wanted) bins(1) = max(bins(1), i)
  end do
  if (any(bins /= 3) .or. total /= 5) error stop
end program
