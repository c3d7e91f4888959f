# Advice on memory access. Each saving is the part of the accesses' work that the fix removes, times the share of
# the launch that they hold up: the load of their unit or the warps' stalls for them, whichever is more.
# docs/tables.md describes the keys.
rules:
  uncoalesced-access:
    title: Global accesses are not coalesced
    sections: [memory-global, stalls]
    when: needed_sector_ratio <= 0.7
    explains: [few-bytes-in-flight, dominant-stall]
    saving: (1 - needed_sector_ratio) * global_memory_hold
    leaves:
      l1_load: 1 - (1 - needed_sector_ratio) * max(1 - shared_utilization / l1_load, 0)
      # The caches may already keep what a neighbouring access wants, and then the levels below gain nothing.
      l2_load: min(needed_global_bytes / (l2_to_l1_bytes + l1_to_l2_bytes), 1)
      dram_load: min(needed_global_bytes / dram_bytes, 1)
    evidence: >-
      The average request touches {global_sectors_per_request} sectors of 32 bytes, where
      {needed_sectors_per_request} would hold its data.
    change: >-
      Let neighbouring threads use neighbouring addresses: give a row to a warp instead of a thread, split an
      array of structures into one array for each field, or pass the data through shared memory.
    blame: uncoalesced
    link: coalesced-access-to-global-memory
    cases:
      - when: from_library
        change: >-
          Give it tensors that are contiguous along the dimension that it walks: keep one layout throughout, such as
          channels_last (NHWC), in place of transposed or strided views.
      - when: by_triton
        change: >-
          Let tl.arange run along the dimension of stride 1: load a two-dimensional block with 32 or more
          neighbouring elements in each row, or store the tensor the other way round.

  few-bytes-in-flight:
    title: Too few loads are under way to fill DRAM
    sections: [stalls, memory-global]
    # The data comes from DRAM, and neither a lack of warps nor idle SMs are to blame. Near the roof, only
    # loads of one word can still gain.
    when: >-
      stall_long_scoreboard >= 50 && busiest_load < (global_sectors <= 4 * global_requests ? 76 : 70) &&
      dram_read_bytes >= 0.7 * l2_to_l1_bytes &&
      theoretical_occupancy > 50 && waves > 0.5 && sm_imbalance < 25 && tensor_load < 5 && from_library == 0
    explains: [dominant-stall]
    saving: stall_long_scoreboard
    leaves:
      issue_load alu_load multiply_load l1_load load_store_load: 0.6
    evidence: >-
      Warps spend {stall_long_scoreboard} of their cycles waiting for loads of {global_sectors_per_request} sectors
      each, while DRAM is only {dram_load} busy.
    change: >-
      Load 16 bytes at a time, as a float4, and issue several loads before the first is used: unroll, and keep tests
      that may end the loop out of their way.
    blame: stall_long_scoreboard
    link: memory-instructions
    cases:
      - when: by_triton
        change: Use a larger block size, so that each thread loads 16 bytes or more at once, or raise num_stages in tl.range.

  repeated-passes:
    title: The same data is loaded again and again
    sections: [memory-global, stalls]
    when: >-
      global_load_bytes >= 1.4 * dram_read_bytes && needed_sector_ratio > 0.7 && max(l1_load, l2_load) >= 45 &&
      stall_long_scoreboard + stall_lg_throttle >= 40 && dram_load < 70 && tensor_load < 5 && from_library == 0
    explains: [few-bytes-in-flight, barriers, dominant-stall]
    saving: global_memory_hold
    leaves:
      # Of data that L2 cannot hold, some repeats come from DRAM too.
      dram_load: >-
        dram_read_bytes > device__attribute_l2_cache_size ?
        1 - max(dram_read_bytes - max(dram_read_bytes / 2, 32 * global_store_sectors), 0) / dram_bytes : 1
      l1_load l2_load load_store_load issue_load alu_load multiply_load fma_load: 0.3
    evidence: >-
      The launch loads {global_load_bytes}, of which only {dram_read_bytes} come from DRAM. The repeats keep L1
      {l1_load} busy and L2 {l2_load}.
    change: >-
      Load each value once, and keep it in registers or shared memory for all its uses: join the passes into one,
      slide a window, or let a thread compute several neighbouring results.
    blame: sectors
    link: shared-memory
    cases:
      - when: by_triton
        change: >-
          Load each value once: make the block size cover the whole row, or join the loops into one that keeps
          running totals.

  repeated-sweeps:
    title: Several loops read the same data from DRAM
    sections: [memory-global, source]
    when: dram_load >= 70 && reads_exceed_arguments && source_sweeps >= 2 && from_library == 0
    explains: [few-bytes-in-flight, dominant-stall]
    saving: 100 * (1 - 1 / source_sweeps) * dram_read_bytes / dram_bytes
    leaves:
      dram_load l2_load l1_load load_store_load: 1 - (1 - 1 / source_sweeps) * dram_read_bytes / dram_bytes
      issue_load alu_load multiply_load: 0.6
    evidence: >-
      DRAM is {dram_load} busy with {dram_read_bytes} of reads by {source_sweeps} separate loops, while all the
      allocations that the arguments point into hold {argument_bytes}.
    change: >-
      Join the loops into one that keeps running totals, or finish with each piece while it is still in registers,
      shared memory or L2.
    blame: sectors
    link: bandwidth

  rereads-dram:
    title: DRAM is saturated, and the same data seems to be read more than once
    sections: [memory-global, memory-caches]
    # One pass over more than L2 holds gets no hits there. A second finds a little of its data left.
    when: >-
      dram_load >= 70 && needed_sector_ratio > 0.9 && dram_read_bytes > device__attribute_l2_cache_size &&
      l2_to_l1_bytes >= 1.05 * dram_read_bytes && dram_read_bytes >= 1.8 * 32 * global_store_sectors &&
      tensor_load < 5 && from_library == 0
    explains: [at-the-roof, saturated-unit, headroom, several-sweeps]
    evidence: >-
      DRAM is {dram_load} busy with {dram_read_bytes} of reads. The SMs fetched {l2_to_l1_bytes}, so some data was
      still in L2 when it was read again.
    change: >-
      If the inputs are smaller than those reads, join the passes over them into one that keeps running totals, or
      hold a row on the chip between them.
    blame: sectors
    link: bandwidth

  constant-serialisation:
    title: The threads of a warp read different constants
    sections: [pipes, stalls]
    when: constant_load >= 60 && from_library == 0
    explains: [dominant-stall]
    saving: constant_load
    leaves:
      constant_load: 0
    evidence: >-
      The constant cache serves one address at a time, and was busy for {constant_load} of the launch.
    change: >-
      Keep a table that each thread indexes for itself in shared or global memory. __constant__ memory and kernel
      arguments suit only values that a whole warp reads together.
    blame: stall_mio_throttle
    link: constant-memory

  bank-conflicts:
    title: Shared memory has bank conflicts
    sections: [memory-shared, stalls]
    when: access_conflict_share >= 25 && from_library == 0
    explains: [barriers, dominant-stall]
    saving: access_conflict_share / 100 * shared_memory_hold
    leaves:
      l1_load: 1 - access_conflict_share / 100 * min(shared_utilization / l1_load, 1)
    evidence: >-
      Threads of a warp met in one bank, which caused {access_conflict_share} of shared memory's work. It was
      busy for {shared_utilization} of the launch.
    change: >-
      Pad each row by one element, as in tile[32][33], or XOR the column with the row, so that a warp's
      addresses fall into different banks.
    blame: bank_conflicts
    link: shared-memory-and-memory-banks
    cases:
      - when: by_triton
        change: >-
          Triton goes through shared memory to transpose a block or change its layout. Load the block in the order in
          which it is used, or try other block sizes and num_warps.

  spills:
    title: Values live in local memory instead of registers
    sections: [memory-local, stalls]
    when: local_instruction_share >= 1 && from_library == 0
    explains: [repeated-passes, few-bytes-in-flight, dominant-stall]
    saving: local_traffic_share / 100 * max(global_memory_hold, l2_load)
    leaves:
      l1_load load_store_load: 1 - local_traffic_share / 100 * max(1 - shared_utilization / l1_load, 0)
      l2_load: min((l1_bytes - local_bytes) / (l2_to_l1_bytes + l1_to_l2_bytes), 1)
      dram_load: min((l1_bytes - local_bytes) / dram_bytes, 1)
      issue_load: 1 - local_instruction_share / 100
    evidence: >-
      A thread has {registers_per_thread} registers and {local_memory_per_thread} of local memory. Local loads
      and stores are {local_instruction_share} of the instructions and {local_traffic_share} of L1's traffic.
    change: >-
      If nvcc -Xptxas -v reports spills, loosen __launch_bounds__, __maxnreg__ or -maxrregcount. Otherwise an
      array is indexed at run time: unroll its loops, so that every index is a constant.
    blame: spills
    link: local-memory
    cases:
      - when: by_triton
        change: A thread holds too many elements. Raise num_warps, or use a smaller block size and a loop.
      - when: registers_per_thread >= 255
        change: >-
          There are no more registers to be had. Keep fewer values alive: use smaller tiles, unroll less, or
          spread the work of a thread over several.

  atomic-contention:
    title: Global atomics contend for a few addresses
    sections: [memory-atomics, stalls]
    when: l2_atomic_hot_slice >= 15 && (l2_atomic_hot_slice >= 4 * l2_atomic_utilization || l2_atomic_hot_slice >= 40)
    explains: [uncoalesced-access, few-bytes-in-flight, repeated-passes, barriers, dominant-stall]
    # An address takes its next operation only after the last, so the unit holds warps up while it looks idle.
    saving: "(l2_atomic_hot_slice >= 40 ? 1 : 1 - l2_atomic_utilization / l2_atomic_hot_slice) * stall_memory"
    leaves:
      l1_load l2_load: "l2_atomic_hot_slice >= 40 ? 0.1 : 1"
    evidence: >-
      Atomics on one address run one at a time. They kept one slice of L2 busy for {l2_atomic_hot_slice} of the
      launch, and the average slice for {l2_atomic_utilization}.
    change: >-
      Combine the values first, in a register, then over the warp or block (cub::BlockReduce), and let one thread
      do the atomic. For a histogram, give each block a copy in shared memory.
    blame: atomics
    link: memory-optimizations
    cases:
      - when: from_library
        change: >-
          Many of its indices are the same. Sort them and reduce each run, or add into several copies of the result
          and sum those.
      - when: by_triton
        change: >-
          Reduce the block first, with tl.sum or tl.histogram, and call tl.atomic_add once for each result. Use a
          larger block size, so that there are fewer.

  shared-atomic-contention:
    title: Shared atomics contend for a few addresses
    sections: [memory-atomics, stalls]
    when: needless_atomic_share >= 50 && atomics_are_spread == 0 && from_library == 0
    explains: [divergence, bank-conflicts, repeated-passes, barriers, dominant-stall]
    saving: needless_atomic_share / 100 * shared_memory_hold
    leaves:
      l1_load: 1 - needless_atomic_share / 100 * min(shared_utilization / l1_load, 1)
      issue_load load_store_load: "atomic_conflict_share >= 50 ? 1 : 0.3"
    evidence: >-
      A warp's shared atomic takes {shared_atomic_wavefronts_per_instruction} steps, because its threads meet at
      one address or bank. That caused {atomic_conflict_share} of shared memory's work.
    change: >-
      Add up in a register and over the warp before the atomic, or keep several copies of the counters and merge
      them at the end.
    blame: atomics
    link: shared-memory-and-memory-banks
    cases:
      - when: atomic_conflict_share < 50
        evidence: >-
          Shared memory is {shared_utilization} busy, mostly with {shared_atomic_instructions} atomics. One on a float
          is a loop that tries again whenever another thread came first.

metrics:
  global_load_bytes:
    label: Global Load Bytes
    unit: byte
    description: The bytes in the sectors of global loads.
    formula: 32 * global_load_sectors
    integer: true

  global_requests:
    label: Global Requests
    unit: request
    description: Warp-wide global loads, stores and atomics.
    formula: global_load_requests + global_store_requests + atomic_requests
    integer: true

  needed_global_bytes:
    label: Needed Global Bytes
    unit: byte
    description: The bytes in the sectors of perfectly coalesced accesses; a request needs at least one.
    formula: 32 * max(global_ideal_sectors, global_requests)

  needed_sector_ratio:
    label: Needed Over Touched Sectors
    description: The part of the global sectors that perfect coalescing would leave; 1 without global accesses.
    formula: "global_sectors > 0 ? min(needed_global_bytes / 32 / global_sectors, 1) : 1"

  global_sectors_per_request:
    label: Global Sectors Per Request
    unit: sector
    description: Sectors of the average global request.
    formula: global_sectors / global_requests
    undefined: the launch made no global access

  needed_sectors_per_request:
    label: Needed Sectors Per Request
    unit: sector
    description: The sectors that would hold its data.
    formula: needed_global_bytes / 32 / global_requests
    undefined: the launch made no global access

  global_memory_hold:
    label: Held Up By Global Memory
    unit: "%"
    description: The share of the launch that global and local accesses hold up, by a cache's load or by stalls.
    formula: max(l1_load - shared_utilization, l2_load, stall_long_scoreboard + stall_lg_throttle + stall_drain)

  shared_memory_hold:
    label: Held Up By Shared Memory
    unit: "%"
    description: The share of the launch that shared accesses hold up, by their load or by stalls.
    formula: max(shared_utilization, stall_short_scoreboard + stall_mio_throttle)

  access_conflict_share:
    label: Load And Store Conflict Share
    unit: "%"
    description: The share of shared wavefronts that conflicts of loads and stores caused.
    formula: 100 * (shared_load_bank_conflicts + shared_store_bank_conflicts) / max(shared_wavefronts, 1)

  atomic_conflict_share:
    label: Atomic Conflict Share
    unit: "%"
    description: The share of shared wavefronts that atomics took beyond one for each instruction.
    formula: 100 * max(shared_atomic_wavefronts - shared_atomic_instructions, 0) / max(shared_wavefronts, 1)

  needless_atomic_share:
    label: Needless Atomic Share
    unit: "%"
    description: >-
      The same, unless atomics fill shared memory with few conflicts. Then they are loops of a load and a
      compare-and-swap, and nearly all of that work is tries that failed.
    formula: >-
      atomic_conflict_share < 50 && shared_utilization >= 60 && shared_atomic_wavefronts >= shared_wavefronts / 2 ?
      90 * min((shared_atomic_wavefronts + shared_atomic_instructions) / shared_wavefronts, 1) : atomic_conflict_share

  atomics_are_spread:
    label: Atomics Are Spread Over A Large Table
    description: >-
      1 if shared atomics meet at a bank no more than random addresses do, which take 3.5 steps, and a block has no
      room for the 16 copies of its shared memory that would bring that down to 2.
    formula: >-
      atomic_conflict_share >= 50 && shared_atomic_wavefronts <= 4 * shared_atomic_instructions &&
      16 * (static_shared_memory + dynamic_shared_memory) > device__attribute_max_shared_memory_per_block_optin
    integer: true
