! Each version of a kernel has its own copy of a work array with a stride.
program strided_work_array
  integer :: work(3), results(3, 4), limited(24)
  work = 0
  limited = 12
  call fill(24, work(3:1:-1), results, limited)
  if (any(results /= reshape([1, 2, 3, 2, 4, 6, 3, 6, 9, 4, 8, 12], [3, 4]))) error stop 'results'
  if (any(work /= [12, 8, 4]) .or. any(limited /= 9)) error stop 'work'
contains
  subroutine fill(n, work, results, limited)
    integer :: n, work(:), results(3, 4), limited(n), i, j, k
    !$acc kernels
    do i = 1, 4
      do j = 1, 3
        !$acc loop seq
        do k = 1, 3
          work(k) = i * k
        end do
        results(j, i) = work(j)
        do k = n, i, -1
          if (limited(k) > 9) limited(k) = 9
        end do
      end do
    end do
    !$acc end kernels
  end subroutine
end program
