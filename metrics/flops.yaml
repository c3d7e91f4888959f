# Rates are over the whole launch, and peaks are at the clock that it ran at.
metrics:
  fp64_adds:
    label: FP64 Additions
    description: FP64 additions outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_dadd_pred_on.sum
    integer: true
    aliases: [flop_count_dp_add]

  fp64_muls:
    label: FP64 Multiplications
    description: FP64 multiplications outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_dmul_pred_on.sum
    integer: true
    aliases: [flop_count_dp_mul]

  fp64_fmas:
    label: FP64 FMAs
    description: FP64 fused multiply-adds outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_dfma_pred_on.sum
    integer: true
    aliases: [flop_count_dp_fma]

  fp64_flops:
    label: FP64 Operations
    unit: flop
    description: FP64 additions and multiplications; a fused multiply-add counts as two.
    formula: fp64_adds + fp64_muls + 2 * fp64_fmas
    integer: true
    aliases: [flop_count_dp]

  fp64_peak:
    label: FP64 Peak
    unit: flop/s
    description: The FP64 rate of nothing but fused multiply-adds.
    formula: 2 * sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained * sm_frequency

  fp64_rate:
    label: FP64 Rate
    unit: flop/s
    description: FP64 operations per second.
    formula: 1e9 * fp64_flops / duration

  fp64_utilization:
    label: FP64 Share Of Peak
    unit: "%"
    description: The FP64 rate as a share of its peak.
    formula: 100 * fp64_rate / fp64_peak
    aliases: [flop_dp_efficiency]

  fp32_adds:
    label: FP32 Additions
    description: FP32 additions outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_fadd_pred_on.sum
    integer: true
    aliases: [flop_count_sp_add]

  fp32_muls:
    label: FP32 Multiplications
    description: FP32 multiplications outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_fmul_pred_on.sum
    integer: true
    aliases: [flop_count_sp_mul]

  fp32_fmas:
    label: FP32 FMAs
    description: FP32 fused multiply-adds outside the tensor cores.
    formula: smsp__sass_thread_inst_executed_op_ffma_pred_on.sum
    integer: true
    aliases: [flop_count_sp_fma]

  fp32_flops:
    label: FP32 Operations
    unit: flop
    description: FP32 additions and multiplications; a fused multiply-add counts as two.
    formula: fp32_adds + fp32_muls + 2 * fp32_fmas
    integer: true
    aliases: [flop_count_sp]

  fp32_peak:
    label: FP32 Peak
    unit: flop/s
    description: The FP32 rate of nothing but fused multiply-adds.
    formula: 2 * sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained * sm_frequency

  fp32_rate:
    label: FP32 Rate
    unit: flop/s
    description: FP32 operations per second.
    formula: 1e9 * fp32_flops / duration

  fp32_utilization:
    label: FP32 Share Of Peak
    unit: "%"
    description: The FP32 rate as a share of its peak.
    formula: 100 * fp32_rate / fp32_peak
    aliases: [flop_sp_efficiency]

  fp16_adds:
    label: FP16 Additions
    description: FP16 additions outside the tensor cores. Each instruction counts for its two lanes.
    formula: 2 * smsp__sass_thread_inst_executed_op_hadd_pred_on.sum
    integer: true
    aliases: [flop_count_hp_add]

  fp16_muls:
    label: FP16 Multiplications
    description: FP16 multiplications outside the tensor cores. Each instruction counts for its two lanes.
    formula: 2 * smsp__sass_thread_inst_executed_op_hmul_pred_on.sum
    integer: true
    aliases: [flop_count_hp_mul]

  fp16_fmas:
    label: FP16 FMAs
    description: >-
      FP16 fused multiply-adds outside the tensor cores. Each instruction counts for its two lanes. For some
      chips the compiler writes other operations as these.
    formula: 2 * smsp__sass_thread_inst_executed_op_hfma_pred_on.sum
    integer: true
    aliases: [flop_count_hp_fma]

  fp16_flops:
    label: FP16 Operations
    unit: flop
    description: FP16 additions and multiplications; a fused multiply-add counts as two.
    formula: fp16_adds + fp16_muls + 2 * fp16_fmas
    integer: true
    aliases: [flop_count_hp]

  fp16_peak:
    label: FP16 Peak
    unit: flop/s
    description: The FP16 rate of nothing but fused multiply-adds.
    formula: 4 * sm__sass_thread_inst_executed_op_hfma_pred_on.sum.peak_sustained * sm_frequency

  fp16_rate:
    label: FP16 Rate
    unit: flop/s
    description: FP16 operations per second.
    formula: 1e9 * fp16_flops / duration

  fp16_utilization:
    label: FP16 Share Of Peak
    unit: "%"
    description: The FP16 rate as a share of its peak.
    formula: 100 * fp16_rate / fp16_peak
    aliases: [flop_hp_efficiency]
