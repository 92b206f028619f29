! A formula that repeats its operand must not double the code at each level.
subroutine nested_shifts(k)
  !$acc serial copy(k)
  k = ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, &
      ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, &
      ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, &
      ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, ishft(1, &
      k))))))))))))))))))))))))))))))))))))))))
  !$acc end serial
end subroutine
