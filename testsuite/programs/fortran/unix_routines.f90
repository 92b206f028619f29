! The Unix routines of PGI's library, which old programs declare `external`.
!@ targets: host
program unix_routines
  implicit none
  integer, external :: getcwd, chdir, unlink, irand
  real, external :: rand
  external :: srand
  character(300) :: folder
  real :: first(5)
  integer :: i

  if (chdir('/') /= 0) error stop 'chdir'
  if (getcwd(folder) /= 0) error stop 'getcwd'
  if (folder /= '/') error stop 'the folder'
  if (unlink('') == 0) error stop 'unlink'
  call srand(12345)
  first = [(rand(), i = 1, 5)]
  if (any(first <= 0 .or. first >= 1) .or. first(1) == first(2)) error stop 'rand as a real'
  if (irand() < 0) error stop 'irand'
  call srand(12345)
  call compare(first)
end program

subroutine compare(first)
  real :: first(5)
  double precision, external :: rand
  if (any(abs([(rand(), i = 1, 5)] - first) > 1d-6)) error stop 'rand in double precision'
end subroutine
