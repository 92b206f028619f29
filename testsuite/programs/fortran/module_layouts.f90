! Types that come from a module file have gfortran's layout, and its constants their values.
!@ sources: support/layouts.f90
program module_layouts
  use layouts
  implicit none
  type(text) :: a(2)
  type(anything) :: b(2)
  type(objects) :: c(2)
  type(callback) :: d(2)
  type(mixed) :: e(2)
  type(nested) :: f(2)
  type(foreign) :: g(2)
  type(longer) :: h(2)
  logical :: special

  !$acc serial copy(special)
  a(2)%last = 1
  b(2)%last = 2
  c(2)%last = 3
  d(2)%last = 4
  e(2)%last = 5
  f(2)%last = 6
  g(2)%last = 7
  h(2)%last = 8
  h(2)%extra = 9
  special = not_a_number /= not_a_number .and. infinity > huge(1.) .and. size(nines(2)%values) == 3
  !$acc end serial
  if (any([a(2)%last, b(2)%last, c(2)%last, d(2)%last] /= [1, 2, 3, 4])) error stop 'indirect components'
  if (any([e(2)%last, f(2)%last, g(2)%last] /= [5, 6, 7])) error stop 'direct components'
  if (h(2)%last /= 8 .or. h(2)%extra /= 9) error stop 'an extension'
  if (.not. special) error stop 'constants'
end program
