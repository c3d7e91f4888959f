# Only CUPTI 12 can profile these.
generations:
  Volta:
    chips:
      GV100: {compute_capability: 7.0, products: [V100, Titan V]}
      GV11B: {compute_capability: 7.2, products: [Xavier]}
    differences:
      - metrics:
          fp16_pipe:
            formula: sm__inst_executed_pipe_fp16.avg.pct_of_peak_sustained_active
          tensor_fp16_peak:
            formula: sm__ops_path_tensor_src_fp16_dst_fp32.sum.peak_sustained * sm_frequency
        missing:
          source_samples source_sample_interval source_dropped_samples: kprof cannot look into Volta's code
          source_instructions source_divergent_branches source_excess_sectors source_bank_conflicts source_sweeps: kprof cannot look into Volta's code
          sm__ops_path_tensor_*: Volta's tensor cores take only FP16
          sm__*_uniform smsp__*_uniform_pred_on: the uniform datapath came with Turing
          smsp__*_ldsm: loads of matrix fragments came with Turing
          smsp__*_ldgsts: asynchronous copies came with Ampere
          smsp__*_stsm: stores of matrix fragments came with Hopper
          sm__*_tma* l1tex__*_tma_*: the tensor memory accelerator came with Hopper
          smsp__*_gmma*: only Hopper has warpgroup matrix instructions
          sm__pipe_fmaheavy_*: the FMA pipe has two halves from GA102 and Hopper on
