void *fenced(unsigned long);
int abs(int), begin_program(int);
double fmax(double, double), fmin(double, double);
void end_program(void), fill(void *, int, int, int, int);
void note_number(const char *, long), note_array(const char *, const void *, int, int);

ROUTINES
PROGRAMS
int main(void) {
CALLS
  return 0;
}
