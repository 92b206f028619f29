! A named constant of implied shape has the shape of its value, whichever functions compute that.
program implied
  implicit none
  type species
    real :: mass, charge
  end type
  type(species), parameter :: table(2) = [species(1, -1), species(4, 2)]
  real, parameter :: masses(*) = table%mass
  integer, parameter :: shifted(0:*) = cshift([1, 2, 3], 1)
  integer, parameter :: rows(*, *) = reshape([1, 2, 3, 4, 5, 6], [2, 3], order=[2, 1])
  integer :: got(4, 2), i
  !$acc parallel loop copyout(got)
  do i = 1, 2
    got(1, i) = nint(masses(i))
    got(2, i) = shifted(i)
    got(3, i) = rows(i, 3)
    got(4, i) = size(rows) + ubound(shifted, 1)
  end do
  if (any(got(:, 1) /= [1, 3, 3, 8]) .or. any(got(:, 2) /= [4, 1, 6, 8])) error stop 'implied'
end program
