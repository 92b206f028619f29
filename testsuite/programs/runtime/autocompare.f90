! The host's run of a loop that is wrongly declared parallel is the serial one, and elements have their own subscripts.
!@ targets: emulate
!@ flags: -gpu=autocompare
!@ env: PCAST_COMPARE=ulp=4,stop
!@ exit: 1
!@ stderr: autocompare.f90:16: error: autocompare: ... values differ
!@ stderr: g%u(...,-1): host ..., device ..., tolerance
!@ stderr-not: host 2.0
type grid
  real(8), allocatable :: u(:, :)
end type
type(grid) :: g
allocate (g%u(0:301, -1:1))
g%u = 1
k = 1 + command_argument_count()
!$acc parallel loop copy(g, g%u)
do i = 1, 301
  g%u(i, -1) = g%u(i - k, -1) + 1
end do
end
