// NVIDIA's compiler cuts a loop short if it sees that an unsigned counter ends it by passing zero.
static {ty} {name}({ty} counter) {{
#ifdef {nvidia}
  asm("mov.b{bits} %0, %0;" : "+{register}"(counter));
#endif
  return counter;
}}
