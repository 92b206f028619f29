! What only the host can do is an error in a region, and none outside it.
subroutine host_only(a)
  real, allocatable :: a(:)
  structure /pair/
    integer left
  end structure
  record /pair/ old
  allocate(a(3))
  read *, a, old.left
  !$acc serial
  deallocate(a) !~ error: device code cannot allocate or free 'a'
  write (9, *) 1 !~ error: 'write' to a file cannot be used in accelerator code
  !~| help: use 'print'
  !$acc end serial
  !$acc update device(old) !~ error: 'old' is a DEC record
end subroutine
