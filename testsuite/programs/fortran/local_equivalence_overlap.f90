! An assignment between a routine's equivalenced arrays reads all its values before it stores any.
module shifts
contains
  subroutine shift(row)
    !$acc routine seq
    real, intent(inout) :: row(6)
    real :: whole(6), tail(5)
    equivalence (whole(2), tail(1))
    whole = row
    tail = whole(1:5)
    row = whole
  end subroutine
end module

program local_equivalence_overlap
  use shifts
  implicit none
  real :: row(6)
  row = [1, 2, 3, 4, 5, 6]
  !$acc serial
  call shift(row)
  !$acc end serial
  if (any(row /= [1, 1, 2, 3, 4, 5])) error stop 1
end program
