! A dummy keeps what a seq loop has reduced into it when a return leaves the loop.
module columns
contains
  subroutine add_down_to(a, total, bottom)
    !$acc routine seq
    real, intent(in) :: a(:)
    real, intent(inout) :: total
    integer, intent(in) :: bottom
    integer :: j
    !$acc loop seq reduction(+:total)
    do j = 1, size(a)
      if (j > bottom) return
      total = total + a(j)
    end do
  end subroutine
end module

program return_from_reduction_into_dummy
  use columns
  implicit none
  real :: a(8, 12), totals(12)
  integer :: i
  a = 1
  totals = 100
  !$acc parallel loop
  do i = 1, 12
    call add_down_to(a(:, i), totals(i), i)
  end do
  if (any(totals /= [(100 + min(i, 8), i = 1, 12)])) error stop 1
end program
