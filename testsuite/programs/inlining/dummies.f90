! Dummy arguments in a routine's clauses, and arguments that alias between the caller's iterations.
module procedures
  implicit none
  integer :: weights(3) = [1, 2, 3]
  !$acc declare copyin(weights)
contains
  subroutine weigh(x, n, total, work)
    !$acc routine vector
    integer :: n, x(n), total, work, k
    total = 0
    !$acc loop vector private(work) reduction(+:total)
    do k = 1, n
      work = x(k) * weights(2)
      total = total + work
    end do
  end subroutine

  ! Runs past the end of its column, as sequence association allows.
  subroutine spill(x, n)
    !$acc routine seq
    integer :: n, x(*), k
    do k = 1, n
      x(k) = 2 * x(k) + k
    end do
  end subroutine

  subroutine take_next(x, position)
    !$acc routine seq
    integer :: x, position
    position = position + 1
    x = position
  end subroutine
end module

program dummies
  use procedures
  implicit none
  integer, parameter :: n = 37
  integer :: a(n, n), want(n, n), totals(n), taken(n + 1), j, position, work

  a = reshape([(mod(j, 11), j = 1, n * n)], [n, n])
  !$acc parallel loop gang private(work)
  do j = 1, n
    call weigh(a(1, j), n, totals(j), work)
  end do
  if (any(totals /= 2 * sum(a, 1))) error stop 'clauses on dummies'

  want = a
  do j = 1, n - 2
    call spill(want(2, j), n + 3)
  end do
  position = 1
  !$acc kernels
  do j = 1, n - 2
    call spill(a(2, j), n + 3)
  end do
  !$acc end kernels
  if (any(a /= want)) error stop 'overlapping columns'

  !$acc serial copy(position)
  do j = 1, n
    call take_next(taken(position), position)
  end do
  !$acc end serial
  if (any(taken(:n) /= [(j + 1, j = 1, n)])) error stop 'a subscript that the callee changes'
end program
