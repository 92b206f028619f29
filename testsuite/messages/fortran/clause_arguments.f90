! Sizes are integers, and a reduction has one run of an array.
subroutine sizes(a, x)
  real :: a(9), x
  !$acc parallel num_gangs(2.5) !~ error: '2.5' is real, where an integer is needed
  a(1) = 0
  !$acc end parallel
  !$acc wait(x) !~ error: 'x' is real
  !$acc parallel loop vector_length(int(x)) reduction(+:a(1), a(3)) !~ error: separate parts of 'a'
  do i = 1, 9
    a(1) = a(1) + i
    a(3) = a(3) + i
  end do
  !$acc parallel loop reduction(+:a(1)) !~ error: 'a(1)' in 'reduction' is one element
  do i = 2, 9
    a(1) = a(1) + a(i)
  end do
end subroutine
