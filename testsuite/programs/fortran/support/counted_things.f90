module counted_things
  type things
    integer :: n
  contains
    procedure :: length
  end type
contains
  integer function length(this)
    !$acc routine seq
    class(things), intent(in) :: this
    length = this%n
  end function
end module
