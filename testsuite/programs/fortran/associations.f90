! A region may reach one piece of data both through an `associate` around it and by the data's own name.
module grids
  implicit none
  integer, parameter :: n = 37
  type grid
    real, allocatable :: held(:)
    real :: inside(n)
    integer :: count
  end type
  type(grid) :: shared
  real :: offsets(n)
contains
  real function before(i)
    integer, intent(in) :: i
    before = shared%held(i - 1) + offsets(i - 1)
  end function
end module

program associations
  use grids
  implicit none
  type(grid) :: own
  real :: rising(n), got(n)
  integer :: i, plain

  rising = [(i, i = 1, n)]
  own = grid(rising, 1, 1)
  plain = 1
  associate (held => own%held, inside => own%inside, count => own%count, other => plain)
    !$acc kernels
    held(2:) = own%held(:n - 1)
    !$acc end kernels
    if (any(held /= max(rising - 1, 1.))) error stop 'an allocatable component'
    !$acc kernels
    do i = 2, n
      inside(i) = own%inside(i - 1) + 1
    end do
    !$acc end kernels
    if (any(inside /= rising)) error stop 'an array component'
    !$acc kernels
    count = count + 3
    other = other + 5
    got = own%count + plain
    !$acc end kernels
    if (any(got /= 10) .or. count /= 4 .or. other /= 6) error stop 'scalars'
  end associate

  shared%held = spread(1., 1, n)
  offsets = 0
  associate (held => shared%held, totals => offsets)
    !$acc kernels
    do i = 2, n
      held(i) = before(i) + 1
    end do
    do i = 2, n
      totals(i) = before(i)
    end do
    !$acc end kernels
    if (any(held /= rising) .or. any(totals /= rising * (rising - 1) / 2)) error stop 'static data in a routine'
  end associate
end program
