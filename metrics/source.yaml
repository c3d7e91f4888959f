# Totals over a launch's instructions. They are collected only with the section `source`.
metrics:
  source_samples:
    label: Stall Samples
    unit: sample
    description: How many times a warp's position and state were sampled.
    formula: kprof__source_samples
    integer: true

  source_sample_interval:
    label: Sampling Interval
    unit: cycle
    description: From one sample of an SM to its next.
    formula: kprof__source_sample_cycles
    integer: true

  source_dropped_samples:
    label: Dropped Samples
    unit: sample
    description: Further samples that the hardware had no time to write.
    formula: kprof__source_dropped_samples
    integer: true

  source_instructions:
    label: Instructions Executed
    unit: inst
    description: The instructions of all lines, counted once for each warp.
    formula: kprof__source_instructions
    integer: true

  source_divergent_branches:
    label: Divergent Branches
    unit: branches
    description: Times that a warp's threads parted, over all lines.
    formula: kprof__source_divergent_branches
    integer: true

  source_excess_sectors:
    label: Uncoalesced Sectors
    unit: sector
    description: Sectors of global memory beyond those that the same bytes would fill side by side.
    formula: kprof__source_excess_sectors
    integer: true

  source_bank_conflicts:
    label: Bank Conflicts
    unit: wavefront
    description: Wavefronts of shared memory beyond those that the same accesses need without conflicts.
    formula: kprof__source_bank_conflicts
    integer: true

  source_sweeps:
    label: Sweeps Over Global Memory
    description: Loops, none within another, that each make an eighth or more of the global loads, by sectors.
    formula: kprof__source_sweeps
    integer: true
