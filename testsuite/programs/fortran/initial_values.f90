! The values of a routine's own variables: from `data`, from declarations, and from named constants.
module initial_values
  implicit none
contains
  subroutine tabulate(got)
    !$acc routine seq
    real, intent(out) :: got(17)
    integer, parameter :: n = 3
    real :: a(n), b(2, 0:1), c(5), scale
    real old(3) /1, 2.5, 3/
    character(2) :: names(2)
    integer :: i, j
    data a, scale /1, 2.5, 2*4./, ((b(i, j), j = 0, 1), i = 1, 2) /1., 2., 3., 4./
    data c(1:n) /n*7./
    data c(5) /9./, names /'ab', 'c'/
    got = [a, scale, reshape(b, [4]), c(:3), c(5), old, real(len_trim(names))]
  end subroutine

  ! Saved, but no call sees what another left.
  real function halvings(x)
    !$acc routine seq
    real, intent(in) :: x
    real :: rest = 0, pair(2) = 0
    integer :: steps = 0
    rest = x
    steps = 0
    do while (rest > 1)
      pair = [rest / 2, 1.]
      rest = pair(1)
      steps = steps + 1
    end do
    halvings = steps
  end function
end module

program main
  use initial_values
  implicit none
  integer, parameter :: moves(2, 0:2) = reshape([0, 0, 1, 0, -1, 2], [2, 3]), standard_output = 6
  real, parameter :: lengths(0:2) = sum(moves**2, dim=1), area = 2 * gamma(3.)
  real :: table(17), got(0:2, 2)
  integer :: i

  !$acc serial
  call tabulate(table)
  if (table(1) < 0) write (standard_output, *) table(1)
  if (table(1) < 0) call abort
  !$acc end serial
  if (any(table /= [real :: 1, 2.5, 4, 4, 1, 3, 2, 4, 7, 7, 7, 9, 1, 2.5, 3, 2, 1])) error stop 'data statements'

  !$acc parallel loop
  do i = 0, 2
    got(i, :) = [lengths(i) + anint(area), halvings(3. * i)]
  end do
  if (any(got(:, 1) /= [4, 5, 9])) error stop 'named constants'
  if (any(got(:, 2) /= [0, 2, 3])) error stop 'saved temporaries'
end program
