! CUDA Fortran's host code: device data, assignments, generics and kernel loops.
!@ flags: -cuda
!@ sources: support/cuda_fields.f90
program cuda_fortran
  use cuda_fields, only: field, table, scale, set => fill, side, grow
  use cudafor
  implicit none
  integer, parameter :: n = 13
  real(8) :: h(n, n), g(n, n)
  integer :: i, j

#ifndef _CUDA
  error stop '_CUDA'
#endif
  h = reshape([(i, i = 1, n * n)], [n, n])
  call transfers
  call expressions
  call kernel_loops
  call generics
  call addresses
  do i = 1, 3
    call lifetimes(i)
  end do
  call running_sums
  call with_implicit_types
contains
  subroutine transfers
    real(8), device :: d(n, n)
    real(8), device, allocatable :: e(:, :)
    real(8), pinned, allocatable :: back(:, :)
    real(4) :: narrow(n)
    logical :: is_pinned
    d = h
    e = d
    allocate (back(2, 2), pinned=is_pinned)
    back = e
    if (.not. is_pinned .or. any(back /= h)) error stop 'whole arrays'
    d(2:6:2, 3:4) = h(9:7:-1, 1:2)
    d(1, 1) = -5
    e(:, 1) = d(1, :)
    g = 0
    g(:, :5) = d(:, :5)
    if (any(g(2:6:2, 3:4) /= h(9:7:-1, 1:2)) .or. g(1, 1) /= -5 .or. g(3, 3) /= h(3, 3)) error stop 'sections'
    narrow = e(:, 1)
    if (any(narrow(2:) /= h(1, 2:))) error stop 'conversion'
    table = [(i * i, i = 1, 5)]
    i = table(4)
    if (i /= 16) error stop 'element'
  end subroutine

  subroutine expressions
    real(8), device :: d(n, n), factor
    integer, device :: last
    character(40) :: line
    real(8) :: total
    d = h + 1
    factor = 2
    last = 3
    d = factor * d
    total = sum(d) + 1
    g = d - h
    if (total /= 2 * sum(h + 1) + 1 .or. any(g /= h + 2)) error stop 'arithmetic'
    where (d > 10) d = 0
    if (maxval(d) /= 10) error stop 'where'
    if (d(1, 1) == 4) d(1, 1) = size(d)
    total = 0
    do i = 1, last
      if (d(i, 1) > 6) then
        total = total + d(i, 1)
      end if
    end do
    write (line, '(3f6.0, i2)') (d(i, 1), i = 1, 3), last
    if (total /= n * n + 8 .or. line /= '  169.    6.    8. 3') error stop 'control and output'
  end subroutine

  attributes(device) pure real(8) function twice(x)
    real(8), value :: x
    twice = 2 * x
  end function

  subroutine kernel_loops
    use openacc
    type(field) :: f
    real(8), managed, allocatable :: both(:)
    real(8), device :: largest
    integer(cuda_stream_kind) :: stream
    real(8) :: total, part
    allocate (f%values(0:n - 1, n), scale(n), both(n))
    scale = 10
    both = 1
    largest = 0
    total = 0
    !$cuf kernel do(2) <<<*, *>>>
    do j = 1, n
      do i = 0, n - 1
        part = twice(scale(j)) + i + both(j)
        f%values(i, j) = part
        total = total + part
        largest = max(largest, part)
      end do
    end do
    if (total /= n * (21 * n + n * (n - 1) / 2) .or. largest /= 20 + n) error stop 'reductions'
    i = cudaStreamCreate(stream)
    total = 0
    !$cuf kernel do <<<*, 64, 0, &
    !$cuf stream>>> reduce(+:total)
    do j = 1, n
      both(j) = f%values(1, j)
      total = total + j
    end do
    i = cudaStreamDestroy(stream)
    i = cudaDeviceSynchronize
    if (.not. acc_is_present(both) .and. acc_get_device_type() /= acc_device_opencl) error stop 'managed'
    if (any(both /= 22) .or. total /= n * (n + 1) / 2) error stop 'stream'
    !$cuf kernel do <<<1, 1>>>
    do j = 2, n
      scale(j) = scale(j - 1) + 1
    end do
    !$acc parallel loop deviceptr(scale) copyout(g)
    do j = 1, n
      g(:, j) = scale(j)
    end do
    if (g(1, n) /= 9 + n) error stop 'one thread'
  end subroutine

  subroutine generics
    real(8), device :: d(n, n)
    call set(g)
    call set(a=d)
    if (side(5, g(:, 1)) /= -1 .or. side(5, d(:, 2)) /= 2) error stop 'by attribute'
    !$acc data copy(g)
    !$acc host_data use_device(g)
    call set(g)
    !$acc end host_data
    !$acc end data
    if (any(g /= 2)) error stop 'by host_data'
  end subroutine

  subroutine addresses
    use openacc
    real(8), device, target :: d(n)
    real(8), device, pointer :: p(:)
    real(8), device :: one
    real(8) :: mapped(n)
    type(c_devptr) :: raw
    external :: add_to
    if (cudaMemcpy(d, h, n) /= cudaSuccess) error stop 'status'
    one = 1
    call add_to(d(3), one, 2)
    p => d(2:)
    g(:3, 1) = p(:3)
    if (any(g(:3, 1) /= [2, 4, 5])) error stop 'implicit interface'
    raw = c_devloc(d(4))
    call c_f_pointer(raw, p, [2])
    p = p * 10
    call acc_map_data(mapped, d, 8 * n)
    mapped = h(:, 1)
    !$acc update self(mapped)
    call acc_unmap_data(mapped)
    if (acc_get_device_type() /= acc_device_host .and. any(mapped(3:6) /= [4, 50, 50, 6])) error stop 'addresses'
  end subroutine

  ! Device copies end with their variables, so the host's next array may take their place.
  subroutine lifetimes(round)
    use openacc
    integer :: round
    integer, device, save :: calls(1) = 0
    real(8), device, allocatable :: d(:), moved(:)
    real(8), allocatable :: plain(:)
    block
      type(field) :: f
      allocate (f%values(10, 10))
    end block
    allocate (plain(100))
    if (acc_is_present(plain) .neqv. acc_get_device_type() == acc_device_host) error stop 'outlived'
    call grow(d, 7)
    call grow(d, 100 * round)
    call move_alloc(d, moved)
    calls = calls + 1
    if (sum(moved) /= 300 * round .or. calls(1) /= round) error stop 'lifetimes'
  end subroutine

  subroutine running_sums
    use cutensorex
    integer :: keys(7), places(0:6)
    real(8), device :: d(n), sums(n), a(n, n), b(n, n)
    keys = [1, 0, 1, 1, 0, 2, 1]
    places = count_prefix(mask=keys == 1, exclusive=.true.)
    if (any(places /= [0, 1, 1, 2, 3, 3, 3])) error stop 'count_prefix'
    d = h(:, 1)
    sums = sum_prefix(d, mask=d > 2)
    a = h
    b = matmul(transpose(a), a)
    g = b
    if (sums(5) /= 12 .or. any(g /= matmul(transpose(h), h))) error stop 'array functions'
  end subroutine
end program

subroutine with_implicit_types
  real, device :: d(4)
  real, allocatable :: h(:)
  calls = 0
  d = [1, 2, 3, 4]
  x = d(2) + d(3)
  if (d(1) > 0) then
    y = 7
  end if
  h = d(next():)
  h(:2) = d(next():3) + 1
  if (x /= 5 .or. y /= 7 .or. any(h /= [3, 4, 3, 4])) error stop 'implicit types'
contains
  function next()
    calls = calls + 1
    next = calls
  end function
end subroutine

subroutine add_to(a, amount, n)
  real(8), device :: a(*), amount
  !$cuf kernel do
  do i = 1, n
    a(i) = a(i) + amount
  end do
end subroutine
