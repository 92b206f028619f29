! The strings of an array constructor may have a length that is found only as they are computed.
module labels
contains
  subroutine mark(first, second, marked)
    !$acc routine seq
    character(*), intent(in) :: first, second
    character(8), intent(out) :: marked(2)
    marked = [trim(first) // 'x', trim(second) // 'y']
  end subroutine
end module

program constructor_of_computed_strings
  use labels
  implicit none
  character(8) :: marked(2)
  !$acc serial copyout(marked)
  call mark('ab  ', 'cd ', marked)
  !$acc end serial
  if (any(marked /= ['abx', 'cdy'])) error stop 1
end program
