! Parallel loops around sequential ones, which the host's cores run a strip at a time, on dense and strided arrays.
program strips
  implicit none
  integer, parameter :: columns = 2613, levels = 19
  real(8) :: depth(2 * columns, levels), got(2 * columns, levels), want(2 * columns, levels)
  integer :: i, k, gap

  depth = reshape([((mod(i * 7 + k * 3, 11) - 5, i = 1, 2 * columns), k = 1, levels)], shape(depth))
  do gap = 1, 2
    got = -1
    want = -1
    call sweep(depth(:gap * columns:gap, :), got(:gap * columns:gap, :))
    call sweep_in_order(depth(:gap * columns:gap, :), want(:gap * columns:gap, :))
    if (any(got /= want)) error stop 'a column is wrong'
  end do

contains

  subroutine sweep(depth, flux)
    real(8), intent(in) :: depth(:, :)
    real(8), intent(inout) :: flux(:, :)
    real(8) :: carried, step, deepest
    integer :: i, k, pass, extra

    !$acc parallel loop private(carried, step, deepest) copyin(depth) copy(flux)
    do i = 1, size(depth, 1)
      include 'support/sweep.inc'
    end do
  end subroutine

  subroutine sweep_in_order(depth, flux)
    real(8), intent(in) :: depth(:, :)
    real(8), intent(inout) :: flux(:, :)
    real(8) :: carried, step, deepest
    integer :: i, k, pass, extra

    do i = 1, size(depth, 1)
      include 'support/sweep.inc'
    end do
  end subroutine
end program
