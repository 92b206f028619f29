// Returns `value` as thread `from` of this thread's team has it. A team is a run of `threads` threads, at most 32,
// that starts at a multiple of that number. Every thread of the block makes the call.
static {ty} {name}(local ulong *memory, int threads, {ty} value, int from) {{
  int rank = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  int lane = ((rank & -threads) + from) & 31;
#if {nvidia} >= 7
  union {{ {ty} value; uint words[sizeof({ty}) / 4]; }} bytes = {{value}};
  for (int i = 0; i < sizeof({ty}) / 4; i++)
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(bytes.words[i]) : "r"(lane));
  return bytes.value;
#else
  local {ty} *slots = (local {ty} *)memory;
  slots[rank] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = slots[(rank & -32) + lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
#endif
}}
