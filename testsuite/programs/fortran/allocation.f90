! Allocatables that are local to device code, or private in it.
module allocation
  implicit none
contains
  subroutine smooth(column, total)
    !$acc routine seq
    real, intent(in) :: column(:)
    real, intent(out) :: total
    real, allocatable :: padded(:), twice(:), copy(:)
    integer :: n, status
    n = size(column)
    allocate(padded(0:n + 1), stat=status)
    if (status /= 0 .or. .not. allocated(padded)) stop 'allocate'
    padded(0:n + 1:n + 1) = 0
    padded(1:n) = column
    twice = padded(:n - 1) + padded(2:)
    allocate(copy, source=padded)
    deallocate(padded)
    total = sum(twice) + lbound(copy, 1) + copy(1) + merge(1000, 0, allocated(padded))
    allocate(padded(2))
    padded = [1, 2]
    total = total + padded(2)
  end subroutine
end module

program main
  use allocation
  implicit none
  real, allocatable :: work(:)
  real :: x(7, 13), got(13), want(13)
  integer, allocatable :: last
  integer :: i

  x = reshape([(mod(i, 11), i = 1, size(x))], shape(x))
  do i = 1, 13
    call smooth(x(:, i), want(i))
  end do
  !$acc parallel loop
  do i = 1, 13
    call smooth(x(:, i), got(i))
  end do
  if (any(got /= want)) error stop 'local allocatables'

  !$acc parallel loop private(work)
  do i = 1, 13
    allocate(work(i))
    work = x(1, i)
    got(i) = sum(work)
    deallocate(work)
  end do
  if (any(got /= x(1, :) * [(i, i = 1, 13)]) .or. allocated(work)) error stop 'a private allocatable'

  allocate(last)
  !$acc parallel loop
  do i = 1, 13
    !$acc atomic write
    last = 7
  end do
  if (last /= 7) error stop 'an atomic write'
end program
