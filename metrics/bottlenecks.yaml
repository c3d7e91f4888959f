# The load of each unit: the share of the launch that its work would take at its peak rate. No fix makes a
# launch shorter than the load that it leaves on any unit, so these cap every estimate of the advice.
metrics:
  busiest_unit:
    label: Busiest Unit
    description: The unit with the highest load.
    largest:
      - dram_load
      - l2_load
      - l1_load
      - fma_load
      - multiply_load
      - alu_load
      - fp64_load
      - special_load
      - tensor_load
      - load_store_load
      - texture_load
      - constant_load
      - issue_load
      - latency_load

  busiest_load:
    label: Busiest Unit's Load
    unit: "%"
    description: How close the busiest unit came to its peak while the SMs worked.
    formula: min(100 * max(compute_throughput, memory_throughput) / working_share, 100)

  working_share:
    label: Working Share
    unit: "%"
    description: The share of the launch in which the busiest SM held a warp. The rest is its start and end.
    formula: min(sm__cycles_active.max.pct_of_peak_sustained_elapsed, 100)

  dram_load:
    label: DRAM
    unit: "%"
    description: The load of device memory.
    formula: dram_throughput

  l2_load:
    label: L2
    unit: "%"
    description: The load of the busiest part of L2, apart from the link between its partitions.
    # memory_throughput lacks that link, whose active cycles do not grow in step with the bytes that it carries.
    formula: min(l2_throughput, memory_throughput)

  l1_load:
    label: L1
    unit: "%"
    description: The load of the busiest part of L1, which is shared memory too.
    formula: l1tex__throughput.avg.pct_of_peak_sustained_elapsed

  fma_load:
    label: FMA Pipe
    unit: "%"
    description: The load of the pipe for FP32 arithmetic.
    formula: sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed

  multiply_load:
    label: Integer Multiply Pipe
    unit: "%"
    description: The load of the half of the FMA pipe that also multiplies integers.
    formula: sm__pipe_fmaheavy_cycles_active.avg.pct_of_peak_sustained_elapsed

  alu_load:
    label: ALU Pipe
    unit: "%"
    description: The load of the pipe for integer and logic instructions.
    formula: alu_pipe * sm_activity / 100

  fp64_load:
    label: FP64 Pipe
    unit: "%"
    description: The load of the pipe for double-precision arithmetic.
    formula: sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed

  special_load:
    label: Special Function Pipe
    unit: "%"
    description: The load of the pipe for sin, exp, reciprocals and conversions.
    formula: sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed

  tensor_load:
    label: Tensor Pipe
    unit: "%"
    description: The load of the tensor cores.
    formula: sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed

  load_store_load:
    label: Load/Store Pipe
    unit: "%"
    description: The load of the pipe that issues global, local and shared accesses.
    formula: sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed

  texture_load:
    label: Texture Pipe
    unit: "%"
    description: The load of the pipe that issues texture and surface accesses.
    formula: sm__inst_executed_pipe_tex.avg.pct_of_peak_sustained_elapsed

  constant_load:
    label: Constant Cache
    unit: "%"
    description: The load of the cache for indexed constants, which serves one address at a time.
    formula: idc__request_cycles_active.avg.pct_of_peak_sustained_elapsed

  issue_load:
    label: Instruction Issue
    unit: "%"
    description: The load of the warp schedulers.
    formula: sm__issue_active.avg.pct_of_peak_sustained_elapsed

  latency_load:
    label: Memory Latency
    unit: "%"
    description: >-
      Two trips to DRAM of about 600 ns, for a warp's code and then its data, as a share of the launch.
    formula: min(100 * 1200 / duration, 100)
