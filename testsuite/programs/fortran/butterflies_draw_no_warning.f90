! Iterations whose inner loops start apart and take a run-time stride draw no warning of a dependence.
program butterflies
  implicit none
  integer, parameter :: n = 16
  integer :: z(n), half, i, j, t
  z = 1
  half = 1
  do while (half < n)
    !$acc parallel loop private(t) copy(z)
    do j = 1, half
      do i = j, n, 2 * half
        t = z(i + half)
        z(i + half) = z(i) - t
        z(i) = z(i) + t
      end do
    end do
    half = 2 * half
  end do
  if (z(1) /= n .or. any(z(2:) /= 0)) error stop 'butterflies'
end program
