# The kernels that `keep` writes read as a person's would: the program's names, structured loops, and nothing unused.

mkdir $'odd\nfolder'
cat >$'odd\nfolder/search.c' <<'END'
void search(int rows, int width, const float *restrict table, float *restrict total) {
#pragma acc parallel loop gang vector deviceptr(table, total)
  for (int row = 0; row < rows; row++) {
    float sum = 0;
#pragma acc loop seq
    for (int column = 0; column < width; column++) {
      if (table[row * width + column] < 0) break;
      sum += table[row * width + column];
    }
    total[row] = sum;
  }
}
END
accc -ta=nvidia,opencl,keep -c $'odd\nfolder/search.c'

for kept in search.cu search.cl; do
  succeeds cat $kept
  said '^// odd\?folder/search.c:3 in search: grid \*, block [0-9*]+$'
  said 'const (global )?float \*(__restrict__ )?table'
  said '^ +float sum = 0.0f;$'
  said '^ +break;$'
  said '^ +sum \+= table\[.*row.*width.*column.*\];$'
  said '^ +total\[row\] = sum;$'
  never_said 'goto|label|^folder'
done
