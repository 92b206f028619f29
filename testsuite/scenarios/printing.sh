# What a region prints is what the C library prints, on every target, in order with the host's own output.
cat > formats.c <<'END'
#include <assert.h>
#include <stdio.h>
#include <wchar.h>

#define EIGHT(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define FIELDS "%d %d %d %d %d %d %d %d "

int main(int argc, char **argv) {
  int one = argc > 0;
  float real = 2.5f * one;
  long wide = -9000000000 * one;
  long double extended = 0.375L * one;
  char open[3] = {'a', 'b', 'c'}, word[] = "word", *none = 0;
  wchar_t letters[] = {'h', 'i', 0};
  printf("before\n");
#pragma acc serial
  {
    char own[] = "own";
    printf("%d %.3f %ld %c %s 100%%\n", one, real, wide, 'x', "literal");
    printf(FIELDS FIELDS FIELDS FIELDS FIELDS "%s\n", EIGHT(one), EIGHT(9), EIGHT(17), EIGHT(25), EIGHT(33 * one), word);
    printf("%hhd %hu %F %a %#o %zu %+e %G\n", 300 * one, 70000 * one, real, real, 8 * one, sizeof own, real, 1e-10 * one);
    printf("%d %Lg %f %La\n", one, extended, real, extended);
    printf("[%*d] [%-*.*f] [%*s] [%.*s] [%.3s] [%-6s]\n", 5, one, 8, 2 * one, real, -7 * one, own, 2 * one, open, open, word);
    printf("%2$s %1$d %2$.2s %3$ls\n", one, word, letters);
    puts(one ? "yes" : "no");
    putchar(0), putchar('\n');
  }
  printf("between\n");
#pragma acc serial async(3)
  for (int i = 0; i < 3; i++) printf("step %d\n", i);
#pragma acc wait
  printf("after\n");
  fflush(stdout);
#pragma acc serial
  if (argc > 1) {
    printf("last words %d\n", argc);
    assert(argc == 1);
  }
}
END
gcc -w formats.c -o reference
./reference > expected.txt

cat > many.c <<'END'
#include <stdio.h>
int main(void) {
  char word[] = "whole";
#pragma acc parallel loop
  for (int i = 0; i < 5000; i++) printf("%d %s %d\n", i, word, -i);
}
END
for ((i = 0; i < 5000; i++)); do echo "$i whole $((-i))"; done > lines.txt

listed=$(tr ' ' , <<< "$TARGETS")
succeeds accc -w -ta="$listed" formats.c -o formats
succeeds accc -ta="$listed" many.c -o many
for target in $TARGETS; do
  export ACC_DEVICE_TYPE=$target
  ./formats | cmp - expected.txt || fail "other text on $target"
  fails ./formats fail
  said '^last words 2$'
  ./many | sort -n | cmp - lines.txt || fail "broken lines on $target"
done

ACC_DEVICE_TYPE=emulate ACC_CUDA_PRINTFIFOSIZE=48000 fails ./many
said 'FATAL ERROR: the output of 4000 print statements did not fit'
said 'file:many.c main line:[45]'

# Many statements share one routine that takes room in the buffer.
{
  printf '#include <stdio.h>\nint main(void) {\nchar word[] = "whole";\n#pragma acc parallel loop\nfor (int i = 0; i < 5000; i++) {\n'
  for ((k = 0; k < 20; k++)); do printf 'if (i %% 20 == %d) printf("%%d %%s %%d\\n", i, word, -i);\n' $k; done
  echo '}}'
} > sites.c
for target in $TARGETS; do
  succeeds accc -ta="$target" sites.c -o sites
  ACC_DEVICE_TYPE=$target ./sites | sort -n | cmp - lines.txt || fail "broken lines from many statements on $target"
done
succeeds accc -ta=nvidia,emulate,keep sites.c -o sites
(($(grep -c 'atom.*add' sites.ptx) < 10)) || fail "each statement has its own atomic additions"
ACC_DEVICE_TYPE=emulate ACC_CUDA_PRINTFIFOSIZE=48000 fails ./sites
said 'FATAL ERROR: the output of 4000 print statements did not fit'
