! A reduction into one element of a dummy or of a component leaves the other elements to the gangs that own them.
module rows
contains
  subroutine add_row(a, y, i, n)
    !$acc routine vector
    integer, intent(in) :: i, n
    real, intent(in) :: a(n, n)
    real, intent(inout) :: y(n)
    integer :: j
    !$acc loop vector reduction(+:y(i))
    do j = 1, n
      y(i) = y(i) + a(j, i)
    end do
  end subroutine
end module

program reduced_element_of_shared_array
  use rows
  implicit none
  type cell
    real :: v(64) = 0
  end type
  integer, parameter :: n = 640
  real :: a(n, n), y(n)
  type(cell) :: cells(4)
  integer :: i, j, k
  a = 1
  y = 0
  !$acc parallel loop gang
  do i = 1, n
    call add_row(a, y, i, n)
  end do
  if (any(y /= n)) error stop 1
  !$acc parallel loop gang collapse(2)
  do k = 1, 4
    do i = 1, 64
      !$acc loop vector reduction(+:cells(k)%v(i))
      do j = 1, n
        cells(k)%v(i) = cells(k)%v(i) + a(j, i)
      end do
    end do
  end do
  do k = 1, 4
    if (any(cells(k)%v /= n)) error stop 2
  end do
end program
