! An absent dummy that is passed on to an intrinsic or an elemental procedure counts as left out.
module forwarding
  implicit none
contains
  function results(list, number, flag, numbers)
    !$acc routine seq
    integer, intent(in) :: list(5)
    integer, intent(in), optional :: number, numbers(:)
    logical, intent(in), optional :: flag
    integer :: results(8), shifted(5)
    shifted = eoshift(list, 1, number)
    results(:4) = [max(-9, -8, number), ishftc(5, 1, number), int(aimag(cmplx(1, number))), shifted(5)]
    results(5:) = [scan('abca', 'a', flag), maxloc(list, 1, back=flag), sum(min(list, 4, numbers)), sum(plus(numbers, list))]
  end function

  elemental integer function plus(extra, value)
    integer, intent(in), optional :: extra
    integer, intent(in) :: value
    plus = value
    if (present(extra)) plus = plus + extra
  end function
end module

program absent_arguments
  use forwarding
  implicit none
  integer :: list(5), without(8), with(8)
  list = [7, 1, 2, 7, 3]
  !$acc serial
  without = results(list)
  with = results(list, 3, .true., list - 1)
  !$acc end serial
  if (any(without /= [-8, 10, 0, 0, 1, 1, 14, 20])) error stop 'absent'
  if (any(with /= [3, 3, 3, 3, 4, 4, 11, 35])) error stop 'present'
end program
