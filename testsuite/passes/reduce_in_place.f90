subroutine norm(n, a, s)
  real :: a(n), s
  !$acc kernels present(a)
  s = sqrt(sum(a * a))
  !$acc end kernels
end subroutine
