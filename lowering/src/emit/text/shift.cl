// NVIDIA's assembler 13.0 may compute `x + (-y >> 1)` as `x - (y >> 1)`.
static int acc_shift_right(int value, int count) {{
#ifdef {nvidia}
  asm("bfe.s32 %0, %0, %1, %2;" : "+r"(value) : "r"(count), "r"(32 - count));
  return value;
#else
  return value >> count;
#endif
}}
