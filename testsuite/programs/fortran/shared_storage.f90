! Routines reach storage that has several names: equivalences in modules and common blocks, and Cray pointers.
!@ sources: support/tables.f90
real function from_tail(i)
  !$acc routine seq
  use tables, only: tail
  from_tail = tail(i)
end function

real function from_block(i)
  !$acc routine seq
  real :: second(7)
  common /pool/ count, pool(14)
  equivalence (pool(8), second(1))
  from_block = second(i)
end function

! Carves two work arrays out of the memory at `top`.
subroutine carve(n, top, total)
  !$acc routine seq
  integer(8) :: top
  real(8) :: total, squares(n), halves(0:n)
  pointer (first, squares), (second, halves)
  first = top
  second = top + 8 * n
  do i = 1, n
    squares(i) = i * i
  end do
  halves = 0.5d0
  total = sum(squares * halves(1:))
end subroutine

program shared_storage
  use tables
  implicit none
  real, external :: from_tail, from_block
  real :: got(5, 3), count, pool(14)
  real(8) :: stack(11, 5), totals(5)
  integer(8) :: top
  integer :: i
  common /pool/ count, pool

  cube = reshape([(i, i = 1, 30)], shape(cube))
  unrelated = [100, 200, 300, 400]
  pool = [(-i, i = 1, 14)]
  !$acc update device(cube, unrelated)
  !$acc parallel loop copyin(pool)
  do i = 1, 5
    got(i, :) = [from_sheet(2, i), from_tail(i), from_block(i)]
  end do
  if (any(got(:, 1) /= [202, 208, 214, 220, 226])) error stop 'equivalence in this module'
  if (any(got(:, 2) /= [24, 25, 26, 27, 28])) error stop 'equivalence in a used module'
  if (any(got(:, 3) /= [-8, -9, -10, -11, -12])) error stop 'equivalence in a common block'

  !$acc kernels
  small = 1
  large = 2
  !$acc end kernels
  if (any(small /= 1) .or. any(large /= 2)) error stop 'fixed shapes from a module file'

  stack = 0
  !$acc parallel loop copy(stack)
  do i = 1, 5
    top = loc(stack(1, i))
    call carve(i, top, totals(i))
  end do
  if (any(totals /= [0.5, 2.5, 7., 15., 27.5])) error stop 'Cray pointers'
  if (any(stack(:6, 2) /= [1., 4., 0.5, 0.5, 0.5, 0.])) error stop 'what the pointees stored'
end program
