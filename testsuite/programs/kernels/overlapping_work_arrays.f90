! A work array that a pointer reaches too. Its copy must not go back over what was stored through the other name.
module sweeps
  implicit none
contains
  subroutine sweep(n, work, out)
    integer, intent(in) :: n
    integer, pointer :: work(:), out(:)
    integer :: i, j
    !$acc kernels
    do i = 1, 3
      do j = 1, n
        work(j) = i
        work(j) = work(j) + j
        out(j + (i - 1) * n) = -work(j)
      end do
    end do
    !$acc end kernels
  end subroutine

  integer function through_another_name(n)
    integer, intent(in) :: n
    integer, target :: work(8)
    integer, pointer :: view(:)
    integer :: i, j, sums(100)
    view => work
    work = 0
    !$acc kernels
    do i = 1, n
      do j = 1, 8
        work(j) = i
      end do
      sums(i) = work(1) + view(2)
    end do
    !$acc end kernels
    through_another_name = sum(sums(:n))
  end function
end module

program overlapping_work_arrays
  use sweeps
  implicit none
  integer, target :: cells(40)
  integer, pointer :: work(:), out(:)
  integer :: j
  cells = 0
  work => cells
  out => cells(11:)
  call sweep(10, work, out)
  if (any(cells /= [(3 + j, j = 1, 10), (-1 - j, j = 1, 10), (-2 - j, j = 1, 10), (-3 - j, j = 1, 10)])) error stop 'unused part'
  cells = 0
  work => cells(21:30)
  out => cells
  call sweep(10, work, out)
  if (any(cells(21:30) /= [(-3 - j, j = 1, 10)])) error stop 'same elements'
  if (through_another_name(100) /= 10100) error stop 'a local target'
end program
