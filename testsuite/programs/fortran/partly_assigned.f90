! A defined assignment may keep a part of what a region left in its variable.
module pairs
  type pair
    integer :: first, second
  end type
  interface assignment(=)
    module procedure set_first
  end interface
contains
  subroutine set_first(both, first)
    type(pair), intent(inout) :: both
    integer, intent(in) :: first
    both%first = first
  end subroutine
end module

program partly_assigned
  use pairs
  type(pair) :: last
  integer :: i, sums(200)
  !$acc kernels
  do i = 1, 200
    last = pair(i, 2 * i)
    sums(i) = last%first + last%second
  end do
  !$acc end kernels
  last = 5
  if (last%second /= 400 .or. sums(7) /= 21) error stop 'last'
end program
