! Variables may bear the names of the intrinsic functions that generated code would like to use.
program hidden_intrinsics
  implicit none
  real :: a(-3:9)
  a = 0
  call add(a, 3, 5, .true.)
  if (any(a(:5) /= 2) .or. any(a(6:) /= 0)) error stop 'a section'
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
