# The counters that kprof top samples. A chip's renamings in arch/ apply, and it takes as many as fit one pass.
sampled:
  sm_cycles: sm__cycles_active.sum
  dram_read_bytes: dram__bytes_read.sum
  dram_write_bytes: dram__bytes_write.sum
  instructions: sm__inst_executed_realtime.sum
  tensor_cycles: sm__pipe_tensor_cycles_active_realtime.sum
  l2_sectors: lts__t_sectors.sum
  warp_cycles: sm__warps_active_realtime.sum
