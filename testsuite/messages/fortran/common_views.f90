! A routine sees as one complex number what the region sets as two scalars.
subroutine magnitude(size)
  real :: size
  complex :: z
  common /parts/ z
  size = abs(z)
end subroutine

program common_views
  real :: re, im, size
  common /parts/ re, im
  !$acc kernels
  im = 2 !~ error: the region sets 'im', and also uses its storage as 'z'
  !~| help: divide the common block alike
  call magnitude(size)
  !$acc end kernels
end program
