! The locality and the index types of `do concurrent`, whether or not gfortran knows them.
program locality
  implicit none
  integer :: a(9, 7), pair(0:1), i, j, count, t

  a = 0
  count = 0
  t = 4
  !$acc parallel loop
  do concurrent (i = 1:9, j = 1:7, i /= j) local(t, pair) reduce(+:count)
    pair = [i, j]
    t = sum(pair)
    a(i, j) = t + pair(0)
    count = count + 1
  end do
  if (count /= 56 .or. a(2, 3) /= 7 .or. a(3, 3) /= 0 .or. t /= 4) error stop 'local'

  !$acc kernels
  do concurrent (i = 1:9) local_init(t) shared(a) default(none)
    t = t + i
    if (i == 5) cycle
    a(i, 1) = t
  end do
  !$acc end kernels
  if (any(a(:, 1) /= [5, 6, 7, 8, 11, 10, 11, 12, 13]) .or. t /= 4) error stop 'local_init'

  do concurrent (i = 1:9) local_init(t)
    t = t * i
    a(i, 2) = t
  end do
  if (a(9, 2) /= 36 .or. t /= 4) error stop 'on the host'

  !$acc parallel loop
  do concurrent (integer :: row = 1:9, j = 1:7)
    a(row, j) = row * j
  end do
  !$acc kernels
  forall (integer :: row = 1:9, row > 8) a(row, 1) = 0
  do concurrent (integer(8) :: wide = 1:7)
    a(1, wide) = kind(wide)
  end do
  !$acc end kernels
  if (any(a(:, 1) /= [8, 2, 3, 4, 5, 6, 7, 8, 0]) .or. a(9, 7) /= 63) error stop 'typed indices'
end program
