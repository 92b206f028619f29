! Regions may run inside host loops that OpenMP collapses.
!@ flags: -mp
program collapsed_host_loops
  implicit none
  integer, parameter :: n = 256, side = 3
  integer :: blocks(n, side, side), i, j, k
  blocks = 0
  !$omp parallel do num_threads(2) private(i) &
  !$omp collapse(2)
  do j = 1, side
    do k = 1, side
      !$acc parallel loop copy(blocks(:, k, j))
      do i = 1, n
        blocks(i, k, j) = blocks(i, k, j) + 1
      end do
    end do
  end do
  if (any(blocks /= 1)) error stop 1
end program
