! All the directives for one procedure give it the same level.
subroutine twice(a)
  !$acc routine seq
  !$acc routine vector !~ error: 'twice' is a 'vector' routine here, but a 'seq' routine at
  real :: a(9)
  a(1) = 0
end subroutine
