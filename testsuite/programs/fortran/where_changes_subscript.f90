! A statement of a where construct finishes before the next one stores through a vector subscript that has changed.
program where_changes_subscript
  implicit none
  integer :: cell(8), taken(8), grid(9), i
  cell = [(i, i = 1, 8)]
  grid = [(i, i = 1, 9)]
  !$acc kernels
  where (cell > 0)
    taken = grid(cell)
    cell = cell + 1
    grid(cell) = -taken
  end where
  !$acc end kernels
  if (any(taken /= [(i, i = 1, 8)])) error stop 1
  if (any(grid /= [1, (-i, i = 1, 8)])) error stop 2
end program
