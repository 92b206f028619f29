! A loop that becomes a scan counts the first value of its reduction once.
!@ flags: -w
program scan_of_reduction
  implicit none
  integer, parameter :: n = 7001
  integer :: i, j, total, before, last, out(3, n)
  total = 3
  last = 5
  !$acc kernels loop independent reduction(+:total)
  do i = 1, n
    before = total
    !$acc loop independent reduction(+:total)
    do j = 1, 2
      total = total + j
      out(j, i) = last
      last = 1
    end do
    out(3, i) = total - before
  end do
  if (total /= 3 + 3 * n .or. sum(out) /= 5 * n + 4) error stop 'kernels'

  total = 3
  last = 5
  !$acc parallel loop reduction(+:total)
  do i = 1, n
    before = total
    !$acc loop reduction(+:total)
    do j = 1, 2
      total = total + j
      out(j, i) = last
      last = 1
    end do
    out(3, i) = total - before
  end do
  if (total /= 3 + 3 * n .or. sum(out) /= 5 * n + 4) error stop 'parallel'
end program
