! Static storage that has several names, for shared_storage.f90.
module tables
  implicit none
  real :: cube(3, 2, 5), sheet(6, 5), unrelated(4), twin(4), tail(7), small(3), large(0:4, 7)
  equivalence (cube(1, 1, 1), sheet(1, 1)), (unrelated, twin)
  equivalence (tail(1), sheet(6, 4))
  !$acc declare create(cube, sheet, unrelated, twin, tail)
contains
  real function from_sheet(i, j)
    !$acc routine seq
    integer, intent(in) :: i, j
    from_sheet = sheet(i, j) + twin(2)
  end function
end module
