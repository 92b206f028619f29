! Directives that do not fit the code around them.
subroutine unclosed(a)
  real :: a(9)
  !$acc kernels !~ error: this 'kernels' construct is never closed
  !~| help: add '!$acc end kernels'
  a = 0
end subroutine

subroutine without_loop(a)
  real :: a(9)
  if (a(1) > 0) then
    !$acc parallel loop !~ error: is not followed by a loop
  end if
  !$acc end data !~ error: has no 'data' directive to close
end subroutine

subroutine unfinished(a)
  real :: a(9)
  !$acc update self(a) & !~ error: ends with '&', but no directive line follows
  a = 0
end subroutine

subroutine jumps(a)
  real :: a(9)
  if (a(1) > 0) go to 1 !~ error: cannot jump into the 'data' construct at line 27
  do i = 1, 2
    !$acc data copy(a)
1   if (a(2)) 2, 3, 3 !~ error: cannot jump out of the 'data' construct
3   if (a(3) > 0) cycle
    read (5, *, end=2) a !~ error: cannot jump out of the 'data' construct
    !$acc end data
  end do
2 continue
  !$acc declare create(a) !~ error: must stand among declarations
end subroutine

module loose
  !$acc routine seq !~ error: is in no procedure, and names none
end module
