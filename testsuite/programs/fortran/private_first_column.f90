! A private name for the first column of an array leaves the other columns shared.
program private_first_column
  implicit none
  integer, parameter :: n = 640
  real :: work(4, 2), y(n)
  integer :: j
  work = 3
  !$acc parallel copyin(work)
  associate (scaled => work(:, 1), weights => work(:, 2))
    !$acc loop private(scaled)
    do j = 1, n
      scaled = weights * j
      y(j) = sum(scaled)
    end do
  end associate
  !$acc end parallel
  if (any(y /= [(12 * j, j = 1, n)])) error stop 1
end program
