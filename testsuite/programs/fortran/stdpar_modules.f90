! Under -stdpar, `do concurrent` calls the pure procedures of other files, which need no directive.
!@ flags: -stdpar
!@ sources: support/pure_physics.f90
program stdpar_modules
  use pure_physics
  implicit none
  real :: weights(131)
  integer :: i
  gravity = 6
  do concurrent (i = 1:131)
    weights(i) = weight(real(i))
  end do
  if (any(weights /= [(3 * i, i = 1, 131)]) .or. label(42) /= '42') error stop 'weights'
end program
