! Variables may bear the names of the intrinsic functions that generated code would like to use, and so may subroutines.
program hidden_intrinsics
  implicit none
  real :: a(-3:9)
  a = 0
  call add(a, 3, 5, .true.)
  if (any(a(:5) /= 2) .or. any(a(6:) /= 0)) error stop 'a section'
  call own_subroutines
contains
  subroutine add(a, int, lbound, merge)
    integer :: int, lbound, size
    logical :: merge
    real :: a(-int:*)
    !$acc parallel loop copy(a(-int:lbound)) if(merge)
    do size = -int, lbound
      a(size) = a(size) + 2
    end do
  end subroutine
end program

! A subroutine does not call the intrinsic function of its name.
subroutine own_subroutines
  real :: x(5), y(5)
  x = 2
  !$acc parallel loop
  do i = 1, 5
    call scale(x(i), i)
    call shape(x(i), y(i))
  end do
  if (any(y /= [(1 - 2 * i, i = 1, 5)])) error stop 'subroutines named like functions'
end subroutine

subroutine scale(x, factor)
  integer :: factor
  x = x * factor
end subroutine

subroutine shape(x, y)
  y = 1 - x
end subroutine
