! No directive, and one pure procedure that a device cannot run, for stdpar_modules.f90.
module pure_physics
  implicit none
  real :: gravity = 10
contains
  elemental real function weight(mass)
    real, intent(in) :: mass
    weight = halved(mass) * gravity
  end function

  pure real function halved(x)
    real, intent(in) :: x
    halved = x / 2
  end function

  pure function label(n)
    integer, intent(in) :: n
    character(8) :: label
    write (label, '(i0)') n
  end function
end module
