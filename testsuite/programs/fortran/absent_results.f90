! A loop may reduce into an optional argument only where that is present.
program absent_results
  type moments
    real :: first = 0, second = 0
  end type
  type(moments) :: both
  real :: a(300), total, most
  integer :: i, at
  a = [(mod(i, 7), i = 1, 300)]
  total = 0
  most = 0
  call measure(a, total, both=both)
  call measure(a, most=most, at=at)
  call measure(a)
  if (total /= 903 .or. most /= 6 .or. at /= 300 .or. both%second /= 3913) error stop 'results'
contains
  subroutine measure(a, total, most, at, both)
    real :: a(:)
    type(moments), optional :: both
    real, optional :: total, most
    integer, optional :: at
    integer :: i
    !$acc kernels
    do i = 1, size(a)
      if (present(total)) total = total + a(i)
      if (present(at)) at = i
      if (present(both)) both%first = both%first + a(i)
      if (present(both)) both%second = both%second + a(i)**2
    end do
    !$acc end kernels
    !$acc parallel loop reduction(max:most)
    do i = 1, size(a)
      if (present(most)) most = max(most, a(i))
    end do
  end subroutine
end program
