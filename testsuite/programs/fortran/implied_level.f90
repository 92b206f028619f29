! A procedure of the same file needs no `routine` directive, even if it has parallel loops.
subroutine scale(column, n, factor)
  real :: column(n)
  !$acc loop vector
  do i = 1, n
    column(i) = i * factor
  end do
end subroutine

program implied_level
  external scale
  real :: a(67, 5)
  !$acc parallel loop gang copyout(a)
  do j = 1, 5
    call scale(a(:, j), 67, real(j))
  end do
  if (any(a /= reshape([((i * j, i = 1, 67), j = 1, 5)], shape(a)))) error stop 'columns'
end program
