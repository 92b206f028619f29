! One mistake in each subroutine. A comment that starts with @ holds what check must say of its line.
module mistakes
  implicit none
  integer, parameter :: n = 37
  real(8), volatile :: sink
  real(8) :: gravity = 1
  !$acc declare copyin(gravity)
  type field
    real(8), allocatable :: values(:)
  end type
  type cell
    real(8) :: density, energy
  end type
contains
  subroutine twice(a, queue)
    real(8) :: a(n, 3)
    integer :: queue, i, j
    !$acc parallel loop collapse(2) present(a) async(queue)  ! @ that work was queued here
    do j = 1, 3
      do i = 1, n
        a(i, j) = 2 * a(i, j)  ! @ the device wrote it here
      end do
    end do
  end subroutine

  subroutine no_update_before_print(a)
    real(8) :: a(n, 3)
    !$acc data copy(a)
    call twice(a, -2)
    print *, a(5, 2)  ! @ error: the host reads a(5,2), which is newer on the device
    !$acc end data
  end subroutine

  subroutine no_update_before_write(a)
    real(8) :: a(n, 3)
    !$acc data copy(a)
    call twice(a, -2)
    write (*, *) a(2:6:2, 3)  ! @ error: the host reads a(2,3), which is newer on the device
    !$acc end data
  end subroutine

  subroutine update_of_the_wrong_column(a)
    real(8) :: a(n, 3), column(n)
    !$acc data copy(a)
    call twice(a, -2)
    !$acc update self(a(:, 1))
    column = a(:, 2)  ! @ error: the host reads a(1,2), which is newer on the device
    sink = sum(column)
    !$acc end data
  end subroutine

  subroutine delete_for_copyout(a)
    real(8) :: a(n, 3)
    !$acc enter data copyin(a)
    call twice(a, -2)
    !$acc exit data delete(a)
    sink = a(1, 1)  ! @ error: the host reads a(1,1), whose newer value was never copied back
  end subroutine

  subroutine create_for_copyin(a)
    real(8) :: a(n, 3)
    !$acc data create(a)  ! @ it was mapped here, without its value
    !$acc kernels
    a(:, 1) = a(:, 2)  ! @ which was never set there
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine boundary_set_on_the_host(a)
    real(8) :: a(n, 3)
    integer :: i
    !$acc data copy(a)
    a(n, 1) = 8  ! @ the host wrote it here
    !$acc parallel loop
    do i = 1, n
      a(i, 2) = a(i, 1)  ! @ error: the device reads a(37,1), which is newer on the host
    end do
    !$acc end data
  end subroutine

  subroutine module_variable_without_update(a)
    real(8) :: a(n, 3)
    gravity = 9.8  ! @ the host wrote it here
    !$acc kernels
    a = gravity  ! @ error: the device reads gravity, which is newer on the host
    !$acc end kernels
  end subroutine

  subroutine scatter_with_repeats(a, targets)
    real(8) :: a(n, 3)
    integer :: targets(4), i
    !$acc parallel loop
    do i = 1, 4
      a(targets(i), 1) = i + 1  ! @ error: the device writes a(6,1), in a race
    end do
  end subroutine

  subroutine print_before_the_wait(a)
    real(8) :: a(n, 3)
    !$acc kernels async(4)  ! @ that work was queued here
    a = 3
    !$acc end kernels
    print *, a(2, 2)  ! @ error: the host reads a(2,2), while asynchronous work
    !$acc wait
  end subroutine

  subroutine data_ends_before_the_wait(a)
    real(8) :: a(n, 3)
    !$acc data copy(a)  ! @ error: this copies a(1,1), while asynchronous work
    call twice(a, 5)
    !$acc end data
    !$acc wait
  end subroutine

  subroutine deallocate_while_mapped
    type(field) :: f
    allocate (f%values(n))
    !$acc enter data create(f%values)  ! @ it was mapped here
    deallocate (f%values)  ! @ error: the host frees f%values, which is still on the device
  end subroutine

  subroutine bounds_of_its_own(a)
    real(8) :: a(-1:n - 2, 0:2)
    !$acc data copy(a)
    !$acc kernels
    a(:, 0) = 5  ! @ the device wrote it here
    !$acc end kernels
    sink = a(-1, 0)  ! @ error: the host reads a(-1,0), which is newer on the device
    !$acc end data
  end subroutine

  subroutine component_without_update
    type(cell) :: cells(0:8)
    integer :: i
    cells = cell(1, 2)
    !$acc data copy(cells)
    !$acc parallel loop
    do i = 0, 8
      cells(i)%energy = 3
    end do
    sink = cells(4)%density
    sink = cells(4)%energy  ! @ error: the host reads cells(4)%energy, which is newer on the device
    !$acc end data
  end subroutine

  subroutine no_update_before_an_intrinsic(a)
    real(8) :: a(n, 3), shifted(n, 3)
    !$acc data copy(a)
    call twice(a, -2)
    shifted = cshift(a, 1)  ! @ error: the host reads a(1,1), which is newer on the device
    sink = shifted(2, 2)
    !$acc end data
  end subroutine
end module

program run
  use mistakes
  real(8) :: a(n, 3, 12) = 1
  call no_update_before_print(a(:, :, 1))
  call no_update_before_write(a(:, :, 2))
  call update_of_the_wrong_column(a(:, :, 3))
  call delete_for_copyout(a(:, :, 4))
  call create_for_copyin(a(:, :, 5))
  call boundary_set_on_the_host(a(:, :, 6))
  call module_variable_without_update(a(:, :, 7))
  call scatter_with_repeats(a(:, :, 8), [2, 6, 6, 9])
  call print_before_the_wait(a(:, :, 9))
  call data_ends_before_the_wait(a(:, :, 10))
  call deallocate_while_mapped
  call bounds_of_its_own(a(:, :, 11))
  call component_without_update
  call no_update_before_an_intrinsic(a(:, :, 12))
end program
