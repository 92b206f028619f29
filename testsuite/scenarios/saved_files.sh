# Files as people save them give the clean file's result, and still launch their kernel. Others are refused with the cause.

cat >clean.c <<'EOF'
/* café */
#include <stdio.h>
int main(void) {
  int sum = 0;
#pragma acc parallel loop \
  reduction(+:sum)
  for (int i = 1; i <= 7; i++) sum += i;
  printf("%d\n", sum);
}
EOF
cat >clean.F90 <<'EOF'
#if 1
  #define LAST 7
#endif
! café
n = 0
!$acc parallel loop &
!$acc reduction(+:n)
do i = 1, LAST
  n = n + i
end do
print '(i0)', n
end
EOF
cat >clean.f <<'EOF'
C café
      N = 0
C$ACC PARALLEL LOOP
C$ACC& REDUCTION(+:N)
      DO 10 I = 1, 7
        N = N +
     &      I
   10 CONTINUE
      PRINT '(I0)', N
      END
EOF

as_on_windows() { printf '\xef\xbb\xbf' && sed 's/$/\r/' | head -c -2; }
as_long_ago() { sed 's/\xc3\xa9/\xe9/; s/^     &/\t1/; s/^      /\t/; s/^   10 /10\t/; 4s/^/\f\n/'; }
with_tabs() { sed -E '/pragma|\$acc/{s/ /\t/g}; /^!\$acc/s/[a-z]+/\u&/g'; }
from_a_web_page() { sed '/acc \|ACC /s/ /\xc2\xa0/g'; }

folder=$'caf\xe9 "d\'or"'
mkdir "$folder"
for suffix in c F90 f; do
  for saved in as_on_windows as_long_ago with_tabs from_a_web_page; do
    $saved <clean.$suffix >"$folder/$saved.$suffix"
    succeeds accc -ta=emulate "$folder/$saved.$suffix"
    succeeds env ACC_NOTIFY=1 ./a.out
    said '^28$'
    said '^launch kernel'
  done
done

printf -- '-c\nclean.c\n' | as_on_windows >arguments
accc @arguments
[[ -f clean.o ]]

iconv -f UTF-8 -t UTF-16 clean.f >wide.f
fails accf90 -acc -c wide.f
said "'wide.f' is saved as UTF-16"
tr '\n' '\r' <clean.f >returns.f
fails accf90 -acc -c returns.f
said "'returns.f' ends its lines with CR alone"
