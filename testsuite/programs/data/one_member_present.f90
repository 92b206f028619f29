! One component of an array is present, and a region sets another without a clause.
program one_member_present
  implicit none
  type pair
    integer :: first, second
  end type
  type(pair), allocatable :: pairs(:)
  integer :: n
  do n = 1, 3
    pairs = spread(pair(7, 0), 1, n)
    call set(n, pairs)
    if (any(pairs%first /= 7) .or. any(pairs%second /= 1)) error stop 'components'
  end do
contains
  subroutine set(n, pairs)
    integer :: n, i
    type(pair) :: pairs(n)
    !$acc data copyin(pairs%first)
    !$acc parallel loop
    do i = 1, n
      if (i * i < 100) pairs(i)%second = 1
    end do
    !$acc end data
  end subroutine
end program
