! Counted loops at the ends of their variables' ranges, with steps of either sign that only the run knows.
program loop_bounds
  implicit none
  integer, parameter :: cases = 9, top = huge(0), bottom = -huge(0)
  integer :: first(cases) = [1, 1, 10, 5, top - 9, bottom, bottom + 7, -2000000000, 3]
  integer :: last(cases) = [10, 0, 1, 5, top, bottom + 2, bottom, 2000000000, 4]
  integer :: step(cases) = [3, 1, -4, -1, 4, 7, -3, 1000000000, -2]
  integer :: trips(cases), after(3), c, i, n
  integer(8) :: total(cases), want, wide
  integer(1) :: tiny

  !$acc parallel loop copyin(first, last, step) copyout(trips, total)
  do c = 1, cases
    trips(c) = 0
    total(c) = 0
    !$acc loop seq
    do i = first(c), last(c), step(c)
      trips(c) = trips(c) + 1
      total(c) = total(c) + i
    end do
  end do

  do c = 1, cases
    n = 0
    want = 0
    do wide = first(c), last(c), step(c)
      n = n + 1
      want = want + wide
    end do
    if (trips(c) /= n .or. total(c) /= want) error stop 'a loop ran the wrong iterations'
  end do

  n = 10
  !$acc serial copyout(after)
  do i = 1, n, 4
  end do
  after(1) = i
  do i = n, 1
  end do
  after(2) = i
  after(3) = 0
  do tiny = -120_1, 120_1, 100_1
    after(3) = after(3) + tiny
  end do
  !$acc end serial
  if (any(after /= [13, 10, -60])) error stop 'a variable is wrong after its loop'
end program
