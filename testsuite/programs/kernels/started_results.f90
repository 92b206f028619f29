! A reduction in `kernels` takes one launch: the host gives its scalar the first value, and the nest reduces straight into it.
!@ unchecked: it counts the launches
!@ [nvidia emulate] stdout: launches 1
program started_results
  use openacc
  use accel_lib, only: acc_kernels
  implicit none
  integer, parameter :: n = 1001
  integer :: i, step, a(n), total, most, kept, before, seen(3)
  a = [(mod(i * 7, 13), i = 1, n)]
  total = 99
  !$acc data copyin(a)
  before = acc_kernels()
  !$acc kernels
  total = sum(a * a)
  !$acc end kernels
  print '(a, i0)', 'launches ', acc_kernels() - before
  if (total /= sum(a * a)) error stop 'sum'

  ! The scalar's old value is needed after the nest, or in it.
  kept = 5
  most = 3
  !$acc kernels
  kept = kept + 2 * sum(a)
  most = maxval(a * most)
  !$acc end kernels
  if (kept /= 5 + 2 * sum(a) .or. most /= 36) error stop 'old values'

  ! It starts again while an earlier launch may still use it.
  !$acc kernels
  do step = 1, 3
    total = step
    do i = 1, n
      total = total + a(i)
    end do
    seen(step) = total
  end do
  !$acc end kernels
  if (any(seen /= [1, 2, 3] + sum(a))) error stop 'restarted'

  ! It is present, or on a queue.
  !$acc data copy(total)
  !$acc kernels
  total = 1 + count(a > 6)
  !$acc end kernels
  !$acc end data
  do step = 1, 2
    !$acc kernels async(1)
    most = minval(a + step)
    !$acc end kernels
  end do
  !$acc wait(1)
  !$acc end data
  if (total /= 1 + count(a > 6) .or. most /= 2) error stop 'present or queued'
end program
