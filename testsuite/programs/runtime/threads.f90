! OpenMP's threads share the devices that there are, each with its own choice of device and its own queue.
!@ flags: -mp
!@ env: ACC_EMULATE_DEVICES=2
program threads
  use openacc
  implicit none
  integer, parameter :: n = 101, team = 4
  integer :: a(n, team), steps(n), devices, t, round, i, total

  devices = acc_get_num_devices(acc_get_device_type())
  a = 0
  steps = [(i, i=1, n)]
  !$omp parallel do num_threads(team) private(total, round)
  do t = 1, team
    !$acc set device_num(mod(t, devices))
    !$acc data copy(a(:, t))
    do round = 1, 9
      total = 0
      !$acc parallel loop copyin(steps) reduction(+:total) async(t)
      do i = 1, n
        a(i, t) = a(i, t) + t * steps(i)
        total = total + steps(i)
      end do
      !$acc wait(t)
      if (total /= sum(steps)) error stop 'total'
    end do
    !$acc end data
    if (acc_get_device_num(acc_get_device_type()) /= mod(t, devices)) error stop 'device'
  end do
  do t = 1, team
    if (any(a(:, t) /= 9 * t * steps)) error stop 'columns'
  end do
end program
