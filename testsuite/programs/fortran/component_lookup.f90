! The host looks a component up before the launch only if the region always reaches the same one, and nothing else
! reaches it through its parent. Also the bound procedures that a region may call on a `class` object.
module cells
  implicit none
  type cell
    real, allocatable :: v(:)
    integer :: n = 0
  contains
    procedure :: length
    procedure, non_overridable :: at
  end type
  type, extends(cell) :: short_cell
  contains
    procedure :: length => short_length
  end type
contains
  pure integer function length(self)
    class(cell), intent(in) :: self
    length = self%n
  end function

  pure integer function short_length(self)
    class(short_cell), intent(in) :: self
    short_length = self%n - 2
  end function

  pure real function at(self, i)
    class(cell), intent(in) :: self
    integer, intent(in) :: i
    at = self%v(i)
  end function

  pure function ramp(n)
    integer, intent(in) :: n
    integer :: ramp(0:n), i
    ramp = [(i, i = 0, n)]
  end function

  subroutine bound_on_device(self, trips)
    class(cell), intent(in) :: self
    integer, intent(out) :: trips
    integer :: i, k
    k = 1
    trips = 0
    !$acc data copy(k) copyin(self, self%v)
    !$acc serial present(k)
    k = 3
    !$acc end serial
    !$acc parallel loop present(k) reduction(+:trips)
    do i = 1, int(self%at(k))
      trips = trips + 1
    end do
    !$acc end data
  end subroutine

  subroutine spread_out(self, table)
    class(cell), intent(in) :: self
    real, intent(inout) :: table(:, :)
    integer :: i, j
    !$acc parallel loop collapse(2) copyin(self, self%v)
    do j = 1, self%length() - 1
      do i = 1, self%length()
        table(i, j) = self%at(i)
      end do
    end do
  end subroutine
end module

program component_lookup
  use cells
  implicit none
  integer, parameter :: n = 7
  type(cell) :: row(n), one, loose(2)
  type(short_cell) :: short
  real :: got(n), table(n, n)
  integer :: i, k

  !$acc enter data copyin(row)
  do k = 1, n
    row(k)%v = [k, 10 * k]
    !$acc enter data copyin(row(k)%v)
  end do

  k = 1
  !$acc parallel loop present(row)
  do k = 1, n
    got(k) = second(k) + row(k)%v(1)
  end do
  if (any(got /= [(11 * k, k = 1, n)])) error stop 'the index is a dummy of an internal procedure'

  k = 1
  !$acc parallel loop present(row)
  do k = 1, n
    got(k) = sum(ramp(k)) + lbound(ramp(k), 1) + row(k)%v(1)
  end do
  if (any(got /= [(k * (k + 1) / 2 + 1 + k, k = 1, n)])) error stop 'the index sizes a result'

  one%v = [(1, i = 1, n)]
  !$acc kernels copy(one, one%v)
  do i = 2, n
    one%v(i) = one%at(i - 1) + 1
  end do
  !$acc end kernels
  if (any(one%v /= [(i, i = 1, n)])) error stop 'a bound function reads what the loop stores'

  short%v = one%v
  short%n = n
  table = 0
  call spread_out(short, table)
  if (any(table(:n - 2, :n - 3) /= spread(one%v(:n - 2), 2, n - 3))) error stop 'a binding that cannot be overridden'
  if (count(table /= 0) /= (n - 2) * (n - 3)) error stop 'bounds from the dynamic type'

  call bound_on_device(short, k)
  if (k /= 3) error stop 'the device makes the calls that it can'

  k = 2
  loose(k)%v = one%v
  !$acc parallel loop copy(loose(k)%v)
  do i = 1, n
    associate (line => table(i, :))
      loose(k)%v(i) = line(k)
    end associate
  end do
  if (any(loose(k)%v /= table(:, k))) error stop 'the subscript of an associate name does not change'
contains
  real function second(which)
    integer, intent(in) :: which
    second = row(which)%v(2)
  end function
end program
