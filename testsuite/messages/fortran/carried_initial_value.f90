! Outside a loop that is declared independent, an initialised local carries its value from call to call.
subroutine number(a)
  integer :: a(9), i
  !$acc kernels
  do i = 1, 9
    a(i) = next()
  end do
  !$acc end kernels
contains
  integer function next()
    integer :: calls = 0  !~ error: 'calls' is saved between calls by its initial value, which device code cannot do
    calls = calls + 1
    next = calls
  end function
end subroutine
