! One procedure moves arrays of any rank.
program assumed_rank
  implicit none
  real :: cube(3, 5, 7), single
  cube = 1
  single = 2
  call place(cube)
  call place(single)
  !$acc kernels present(cube, single)
  cube = cube + single
  single = 5
  !$acc end kernels
  call fetch(cube(:, 2:3, 4))
  if (any(cube(:, 2:3, 4) /= 3)) error stop 'a section'
  call fetch(cube)
  call fetch(single)
  if (any(cube /= 3) .or. single /= 5) error stop 'whole variables'
contains
  subroutine place(x)
    real :: x(..)
    !$acc enter data copyin(x)
  end subroutine

  subroutine fetch(x)
    real :: x(..)
    !$acc update self(x)
  end subroutine
end program
