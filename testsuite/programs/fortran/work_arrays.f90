! A work array that array syntax fills and reads is private, though its extent is spelled unlike those beside it.
program work_arrays
  implicit none
  integer :: field(5, 7, 9), want(5, 7, 9), i
  field = reshape([(i, i = 1, size(field))], shape(field))
  want = 3 * field + spread(sum(field**2, 3), 3, 9)
  call columns(field, 9)
  if (any(field /= want)) error stop 'columns'
contains
  subroutine columns(field, levels)
    integer :: field(:, :, :), levels, automatic(levels), total, i, j
    integer, allocatable :: allocated(:)
    allocate(allocated(levels))
    !$acc kernels
    do j = 1, size(field, 2)  !~ info: Loop is parallelizable
      do i = 1, size(field, 1)  !~ info: Loop is parallelizable
        automatic = field(i, j, :)
        allocated = 2 * field(i, j, :)
        total = dot_product(field(i, j, :), automatic)
        field(i, j, :) = automatic(:) + allocated + total
      end do
    end do
    !$acc end kernels
  end subroutine
end program
