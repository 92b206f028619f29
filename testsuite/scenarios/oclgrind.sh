# Oclgrind finds no race, no access out of bounds and no barrier that only some threads reach.
#@ needs: oclgrind

export ACC_DEVICE_TYPE=opencl ACC_OPENCL_CACHE=off ACC_MEM_MANAGE=0
programs=$SUPPORT/../../programs
for name in atomic/forms codegen/atomics codegen/records data/pointers schedule/barriers schedule/divergence; do
  accc -O2 -w -ta=opencl -I "$programs/support" "$programs/$name.c" -o program -lm
  succeeds oclgrind --data-races --max-errors 3 --log findings.txt ./program
  [[ ! -s findings.txt ]] || fail "$name: $(<findings.txt)"
done

# Both checks do see our kernels.
cat >wrong.c <<'END'
int main(int count, char **words) {
  int cell[3] = {0};
#pragma acc parallel loop independent copy(cell[0:2])
  for (int i = 0; i < 300; i++) cell[i % (count + 1)] = i;
}
END
accc -w -ta=opencl wrong.c -o wrong
succeeds oclgrind --data-races --max-errors 3 ./wrong
said 'data race'
succeeds oclgrind --max-errors 3 ./wrong further
said 'Invalid write of size 4'
