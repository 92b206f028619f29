! Between joined regions, an argument with a constant vector subscript has the array's current values.
module steps
  implicit none
  integer, parameter :: n = 256, probes(3) = [5, 3, 9]
contains
  subroutine bump(a)
    integer :: a(:), i
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
  end subroutine

  subroutine add(a, total)
    integer, intent(in) :: a(:)
    integer :: total(:), i
    !$acc parallel loop
    do i = 1, size(a)
      total(i) = total(i) + a(i)
    end do
  end subroutine
end module

program vector_subscripts
  use steps
  implicit none
  integer :: u(n), total(3), step
  u = 0
  total = 0
  do step = 1, 5
    call bump(u)
    call add(u(probes), total)
  end do
  if (any(total /= 15)) error stop 1
  do step = 1, 5
    call bump(u)
    call add(u(probes(1:2) + 1), total)
  end do
  if (any(total /= [55, 55, 15])) error stop 2
end program
