! A routine reads as one array what the region has just set as two. The host's stale values must not decide what is mapped.
integer function last_if_set()
  integer :: all(8)
  common /halves/ all
  last_if_set = 0
  if (all(1) == 1) last_if_set = all(3) + all(8)
end function

program common_in_routine
  integer :: low(4), high(4), found, last_if_set
  common /halves/ low, high
  low = 0
  !$acc kernels
  low = 1
  high = 2
  found = last_if_set()
  !$acc end kernels
  if (found /= 3) error stop 'views'
end program
