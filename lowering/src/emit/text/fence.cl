// NVIDIA's mem_fence orders accesses only within a block.
static void acc_fence(void) {{
#ifdef {nvidia}
  asm volatile("membar.gl;" ::: "memory");
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}}
