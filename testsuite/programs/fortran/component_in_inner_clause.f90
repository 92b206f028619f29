! Outside the loop whose reduction or private clause names it, a component is still a part of its record.
program component_in_inner_clause
  implicit none
  type cell
    real :: total, other
  end type
  integer, parameter :: n = 640, m = 40
  real :: a(n, m), y(n)
  type(cell) :: cells(m), work
  integer :: j, k
  a = 1
  !$acc parallel loop gang private(work)
  do k = 1, m
    work = cell(k, 0)
    !$acc loop vector reduction(+:work%total)
    do j = 1, n
      work%total = work%total + a(j, k)
    end do
    cells(k) = work
  end do
  if (any(cells%total /= [(n + k, k = 1, m)])) error stop 1

  !$acc kernels
  do k = 1, m
    work = cell(-k, 0)
    !$acc loop gang vector reduction(+:work%total)
    do j = 1, n
      work%total = work%total + a(j, k)
    end do
    cells(k) = work
  end do
  !$acc end kernels
  if (any(cells%total /= [(n - k, k = 1, m)])) error stop 2

  work = cell(0, 0)
  !$acc parallel num_gangs(1) copy(work)
  work%total = 1
  !$acc loop vector reduction(+:work%total)
  do j = 1, n
    work%total = work%total + a(j, 1)
  end do
  !$acc end parallel
  if (work%total /= n + 1) error stop 3

  !$acc serial
  !$acc loop private(work%other)
  do j = 1, n
    work%other = a(j, 1)
    y(j) = work%other
  end do
  work%other = 4
  !$acc end serial
  if (work%other /= 4 .or. any(y /= 1)) error stop 4
end program
