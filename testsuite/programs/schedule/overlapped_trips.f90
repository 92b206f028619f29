! The sum with which each trip starts is a variable of the whole subroutine, and is read after the loop.
program overlapped_trips
  implicit none
  integer, parameter :: n = 67
  integer :: point(n, 9), centre(9, 9), got(n), want(n), i, trips
  point = reshape([(mod(7 * i, 5), i = 1, 9 * n)], shape(point))
  centre = reshape([(mod(3 * i, 7), i = 1, 81)], shape(centre))
  do trips = 0, 9
    call nearest(trips, 5, got, .true.)
    call nearest(trips, 5, want, .false.)
    if (any(got /= want)) error stop 'nearest'
    if (trips > 0 .and. mod(got(1), 1000) /= sum((point(1, :5) - centre(:5, trips))**2)) error stop 'last'
  end do
contains
  subroutine nearest(centres, rank, label, offloads)
    integer, intent(in) :: centres, rank
    integer, intent(out) :: label(n)
    logical, intent(in) :: offloads
    integer :: i, c, d, distance, least, best
    !$acc parallel loop if(offloads)
    do i = 1, n
      least = 999
      best = 0
      distance = 0
      !$acc loop seq
      do c = 1, centres
        distance = 0
        do d = 1, rank
          distance = distance + (point(i, d) - centre(d, c))**2
        end do
        if (distance < least) best = c
        least = min(least, distance)
      end do
      label(i) = 1000 * best + distance
    end do
  end subroutine
end program
