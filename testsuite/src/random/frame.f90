module harness
  implicit none
  interface
    integer function begin_program(position) bind(C)
      integer, value :: position
    end function
    subroutine end_program() bind(C)
    end subroutine
    subroutine fill(values, count, kind, least, salt) bind(C)
      type(*) :: values(*)
      integer, value :: count, kind, least, salt
    end subroutine
    subroutine note_number(name, number) bind(C)
      character :: name(*)
      integer(8), value :: number
    end subroutine
    subroutine note_array(name, values, count, kind) bind(C)
      character :: name(*)
      type(*) :: values(*)
      integer, value :: count, kind
    end subroutine
  end interface
contains
ROUTINES
end module

PROGRAMS
program main
  use harness
USES
CALLS
end program
