! Reductions on arrays of integers, with bounds and strides of their own.
program histograms
  implicit none
  integer, parameter :: n = 20011
  integer :: i, keys(n), want(-40:40), both(2, -40:40)
  integer(8), allocatable :: pairs(:, :), want_pairs(:, :)
  keys = [(mod(i * 7919, 81) - 40, i = 1, n)]
  allocate(pairs(0:8, 3:13), want_pairs(0:8, 3:13), source=5_8)
  both = 1
  want = 1
  call tally(both(2, :), pairs)
  do i = 1, n
    want(keys(i)) = want(keys(i)) + 1
    want_pairs(mod(i, 9), 3 + mod(i, 11)) = keys(i) + want_pairs(mod(i, 9), 3 + mod(i, 11))
  end do
  if (any(both(1, :) /= 1) .or. any(both(2, :) /= want)) error stop 'counts'
  if (any(pairs /= want_pairs)) error stop 'pairs'
contains
  subroutine tally(counts, pairs)
    integer :: counts(-40:), i
    integer(8), allocatable :: pairs(:, :)
    !$acc parallel loop reduction(+:counts, pairs)
    do i = 1, n
      counts(keys(i)) = counts(keys(i)) + 1
      pairs(mod(i, 9), 3 + mod(i, 11)) = keys(i) + pairs(mod(i, 9), 3 + mod(i, 11))
    end do
  end subroutine
end program
