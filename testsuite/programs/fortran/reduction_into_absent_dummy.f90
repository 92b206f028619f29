! An optional dummy that a routine's loop names in a reduction or as private is still absent inside that loop.
module columns
contains
  subroutine damp(column, total, work)
    !$acc routine vector
    real, intent(inout) :: column(:)
    real, intent(inout), optional :: total, work
    integer :: j
    !$acc loop vector private(work)
    do j = 1, size(column)
      if (present(work)) then
        work = column(j)
        column(j) = -work
      end if
    end do
    !$acc loop vector reduction(+:total)
    do j = 1, size(column)
      column(j) = column(j) / 2
      if (present(total)) total = total + column(j)
    end do
  end subroutine
end module

program reduction_into_absent_dummy
  use columns
  implicit none
  real :: a(64, 12), totals(12)
  integer :: i
  a = 8
  totals = 1
  !$acc parallel loop gang
  do i = 1, 12
    call damp(a(:, i), totals(i))
  end do
  if (any(a /= 4) .or. any(totals /= 257)) error stop 1
  !$acc parallel loop gang
  do i = 1, 12
    call damp(a(:, i))
  end do
  if (any(a /= 2)) error stop 2
end program
