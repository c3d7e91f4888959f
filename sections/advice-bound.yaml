# Remarks on what bounds a launch, of which at most one stands. A fault that is worth fixing takes their place.
# docs/tables.md describes the keys.
rules:
  at-the-roof:
    title: At the roof for the work that it does
    sections: [speed-of-light]
    when: busiest_load >= 80 && useful_load >= 75
    evidence: The busiest unit, {busiest_unit}, runs at {busiest_load} of its peak.
    change: >-
      Only less arithmetic will help: a cheaper algorithm, a narrower type, or results that are kept instead of
      computed again. The section branch shows whether whole warps do it.
    link: instruction-optimization
    cases:
      - when: from_library && memory_throughput >= compute_throughput
        change: >-
          Only moving fewer bytes will help: a narrower type, a larger batch for the same weights, or fusing it with
          its neighbours, as torch.compile and jax.jit do.
        link: bandwidth
      - when: from_library
        change: Only a narrower type or fewer operations will help.
      - when: memory_throughput >= compute_throughput
        change: >-
          Only moving fewer bytes will help. It moves {dram_bytes}: if its inputs and outputs are smaller, it passes
          over them more than once. Otherwise use a narrower type, or fuse it with the kernel before or after it.
        link: bandwidth
      - when: tensor_load >= fma_load
        change: Only a narrower type or fewer operations will help.

  rereads-arguments:
    title: DRAM is saturated by reading the same data again
    sections: [speed-of-light]
    when: dram_load >= 70 && reads_exceed_arguments
    explains: [at-the-roof, saturated-unit, headroom, rereads-dram, several-sweeps]
    evidence: >-
      DRAM is {dram_load} busy with {dram_read_bytes} of reads, while all the allocations that the arguments point into
      hold {argument_bytes}.
    change: >-
      Join the passes over the data into one that keeps running totals, or finish with each piece while it is still in
      registers, shared memory or L2.
    blame: sectors
    link: bandwidth
    cases:
      - when: from_library
        change: Try another layout, or pieces of the batch that are small enough to stay in L2.

  several-sweeps:
    title: DRAM is saturated by several sweeps, perhaps over the same data
    sections: [memory-global, source]
    # Where the caches serve the later sweeps, joining them saves nothing.
    when: >-
      dram_load >= 70 && source_sweeps >= 2 && dram_read_bytes * source_sweeps >= 1.5 * global_load_bytes &&
      from_library == 0
    explains: [at-the-roof, saturated-unit, headroom]
    evidence: DRAM is {dram_load} busy with {dram_read_bytes} of reads, which {source_sweeps} separate loops make.
    change: >-
      If a loop loads what an earlier one loaded or stored, join them, and keep those values in registers or shared
      memory. If each has data of its own, only a narrower type will help.
    blame: sectors
    link: bandwidth

  saturated-unit:
    title: One unit is saturated, perhaps by work that the result does not need
    sections: [speed-of-light]
    when: busiest_load >= 80 && useful_load < 75
    evidence: >-
      The busiest unit, {busiest_unit}, runs at {busiest_load} of its peak, and DRAM at {dram_load}.
    change: >-
      The SMs issue instructions as fast as they can. The sections instructions and branch show which, and whether
      whole warps run them.
    blame: instructions
    link: instruction-optimization
    cases:
      - when: from_library
        change: >-
          Another type, shape or layout may get a better kernel: try contiguous tensors, channels_last (NHWC), or
          sizes that are multiples of 8.
        link: parallel-libraries
      - when: constant_load >= compute_throughput - 5 && constant_load >= 70
        change: Constant loads are served one address at a time. The section pipes shows what that costs.
        blame: stall_short_scoreboard
        link: constant-memory
      - when: l2_load >= max(l1_load, compute_throughput)
        change: >-
          Data comes from L2 again and again, or in part-used sectors. The sections memory-global, memory-local and
          memory-atomics show which accesses do that.
        blame: sectors
        link: memory-optimizations
      - when: max(l1_load, load_store_load) >= max(issue_load, alu_load, multiply_load, fp64_load, special_load)
        change: >-
          Loads, stores and shared memory all go through it. The sections memory-global, memory-shared and
          memory-local show which; keep values that are used again in registers.
        blame: stall_mio_throttle
        link: memory-optimizations
      - when: fp64_load >= max(issue_load, special_load) - 5
        change: Double precision fills it. The section instructions shows whether FP32 values are converted to it.
        blame: fp64
      - when: special_load >= issue_load
        change: >-
          Conversions, reciprocals, roots, exponentials and sines fill it; the section instructions shows which.
          Compute each once, and keep it.
        blame: stall_mio_throttle
      - when: max(alu_load, multiply_load) >= issue_load - 10
        change: >-
          Integer arithmetic fills it, often on indices. Use 32-bit ones, step them instead of computing them anew,
          and give each thread several elements. The section instructions shows the mix.

  headroom:
    title: No unit is near its peak
    sections: [speed-of-light]
    when: busiest_load < 80 && duration >= 10000
    evidence: >-
      The busiest unit, {busiest_unit}, runs at {busiest_load} of its peak. Were that unit the limit, the launch
      would take {best_duration} in place of {duration}.
    change: >-
      Its warps wait. The section stalls says for what, and the section source on which line.
    link: occupancy
    cases:
      - when: from_library
        change: >-
          Its caller can only change what it is given: a larger batch, sizes that are multiples of 64, a narrower
          type, or contiguous or channels_last (NHWC) tensors.
        link: parallel-libraries
      - when: busiest_load < 10
        change: >-
          Something runs one at a time, such as atomics on one address or a chain of dependent loads. The sections
          stalls and memory-atomics say which.

metrics:
  useful_load:
    label: Load Of DRAM And The Arithmetic
    unit: "%"
    description: >-
      The highest load, while the SMs worked, of DRAM, the tensor cores and the FP32 multiply-adds. Integer
      multiplies fill only half of that last pipe.
    formula: 100 * max(dram_load, tensor_load, fma_load) / working_share

  reads_exceed_arguments:
    label: Reads More Than Its Arguments Hold
    description: >-
      1 if DRAM's reads are 1.25 times the allocations that the arguments point into. Small arguments, or a great
      excess, rather mean that the launch follows pointers to other memory, and give 0.
    formula: >-
      argument_bytes > device__attribute_l2_cache_size && dram_read_bytes >= 1.25 * argument_bytes &&
      dram_read_bytes <= 32 * argument_bytes
    integer: true

  best_duration:
    label: Duration At The Roof
    unit: ns
    description: The launch's time if its busiest unit ran at 85% of its peak.
    formula: duration * (1 - working_share / 100 * (1 - min(max(busiest_load, latency_load) / 85, 1)))
    integer: true
