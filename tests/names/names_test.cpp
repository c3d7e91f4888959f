#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "common/base/error.h"
#include "common/names/kernel_filter.h"
#include "common/names/library_kernels.h"
#include "common/names/xla_helpers.h"

namespace kprof::names {
namespace {

using testing::HasSubstr;

TEST(KernelName, LibraryKernelsAreNamedByWhatTheyDo) {
  for (const auto& [mangled, expected] : std::vector<std::pair<std::string, std::string>>{
           {"_ZN3cub17CUB_300001_SM_7506detail6reduce18DeviceReduceKernelINS2_10policy_hubIfjN4cuda3std3__44p"
            "lusIfEEE10Policy1000EN6thrust23THRUST_300001_SM_750_NS6detail15normal_iteratorINSD_10device_ptrI"
            "fEEEEjS9_fNS7_10__identityEEEvT0_PT3_T1_NS0_13GridEvenShareISN_EET2_T4_",
            "DeviceReduceKernel<plus>"},
           {"_ZN3cub17CUB_300001_SM_7506detail9transform16transform_kernelINS2_10policy_hubILb1EN4cuda3std3__"
            "45tupleIJN6thrust23THRUST_300001_SM_750_NS6detail15normal_iteratorINSA_10device_ptrIfEEEESF_EEEE"
            "10policy1000Ei13saxpy_functorSF_JPfSK_EEEvT0_iT1_T2_DpNS2_10kernel_argIT3_EE",
            "transform_kernel<saxpy_functor>"},
           {"_ZN3cub17CUB_300001_SM_7506detail8for_each13static_kernelINS2_12policy_hub_t12policy_500_tElNS2_"
            "12op_wrapper_tIlZ4mainEUlRfE_N6thrust23THRUST_300001_SM_750_NS6detail15normal_iteratorINSA_10dev"
            "ice_ptrIfEEEEEEEEvT0_T1_",
            "static_kernel<lambda in main>"},
           {"_ZN3cub17CUB_300001_SM_7506detail8for_each13static_kernelINS2_12policy_hub_t12policy_500_tEmN6th"
            "rust23THRUST_300001_SM_750_NS8cuda_cub20__uninitialized_fill7functorINS7_10device_ptrIfEEfEEEEvT"
            "0_T1_",
            "static_kernel<__uninitialized_fill>"},
           {"_ZN2at6native12_GLOBAL__N_117layer_norm_kernelIN3c104HalfEfEEvi",
            "layer_norm_kernel<Half, float>"},
           {"_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_7MeanOpsIffffEEjfLi4EEEEEvT1_",
            "reduce_kernel<MeanOps>"},
           {"_ZN2at6native18elementwise_kernelILi128ELi2EZNS0_22gpu_kernel_impl_nocastIZZNS0_23direct_copy_ke"
            "rnel_cudaERNS_18TensorIteratorBaseEENKUlvE_clEvEUlfE_EEvS4_RKT_EUliE_EEviT1_",
            "elementwise_kernel<direct_copy_kernel_cuda>"},
           {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13BinaryFunctorIN3c104HalfES4_S4_NS0_15bina"
            "ry_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_",
            "vectorized_elementwise_kernel<MulFunctor>"},
           {"_ZN6Kokkos4Impl33cuda_parallel_launch_local_memoryINS0_11ParallelForIN3app7StencilENS_11RangePol"
            "icyIJNS_4CudaEEEES6_EEEEvT_",
            "ParallelFor<Stencil>"},
           {"_ZN6Kokkos4Impl33cuda_parallel_launch_local_memoryINS0_11ParallelForIZ5relaxiEUliE_NS_11RangePol"
            "icyIJNS_4CudaEEEES5_EEEEvT_",
            "ParallelFor<lambda in relax>"},
           {"_ZN7cutlass7Kernel2I43cutlass_80_simt_sgemm_128x128_8x4_nn_align1EEvNT_6ParamsE",
            "Kernel2<cutlass_80_simt_sgemm_128x128_8x4_nn_align1>"}}) {
    EXPECT_EQ(name_kernel(mangled).short_name, expected);
  }
}

TEST(KernelName, ANameTooLongForTheRuntimesDemanglerIsDemangled) {
  std::string mangled = "_ZN7cutlass13device_kernelINS_4gemm6kernel13GemmUniversalI";
  for (int index = 0; index < 500; ++index) mangled += "N4cute1CILi64EEE";
  const KernelName name = name_kernel(mangled + "EEEEvNT_6ParamsE");
  EXPECT_EQ(name.function, "device_kernel");
  EXPECT_EQ(name.short_name, "device_kernel<GemmUniversal>");
  EXPECT_THAT(name.demangled, testing::StartsWith("void cutlass::device_kernel<cutlass::gemm::kernel::"));
}

TEST(KernelName, PlainAndUnmangledNames) {
  EXPECT_EQ(name_kernel("_ZN12_GLOBAL__N_13addEPf").function, "add");
  EXPECT_EQ(name_kernel("_Z3addPf").demangled, "add(float *)");
  EXPECT_EQ(name_kernel("_ZN1aIiE3addEv").short_name, "add");
  // "f" is also the mangled form of the type float.
  for (const std::string name : {"triton_poi_fused_add_0", "f", "", "_Z"})
    EXPECT_EQ(name_kernel(name).demangled, name);
}

TEST(KernelName, AbiTagsAreOnlyInTheDemangledForm) {
  const KernelName numba =
      name_kernel("_ZN6cudapy8__main__7stencilB2v1B22cw51cXTLSUwv1sCUt9_3dAE5ArrayIfLi2E1C7mutable7alignedE");
  EXPECT_EQ(numba.short_name, "stencil");
  EXPECT_TRUE(KernelFilter({"stencil"}, NameBase::function).selects(numba));
  EXPECT_THAT(numba.demangled, HasSubstr("stencil[abi:v1]"));
  // On a template, on its argument, and on a namespace.
  EXPECT_EQ(name_kernel("_Z4fillB5cxx11IfEvPT_").short_name, "fill<float>");
  EXPECT_EQ(name_kernel("_Z4fillI4CellB2v2EvPT_").short_name, "fill<Cell>");
  EXPECT_EQ(name_kernel("_ZN3libB2v23addEPf").function, "add");
}

RC_GTEST_PROP(KernelName, ADamagedNameIsKept, (std::size_t at, char replacement)) {
  std::string mangled =
      "_ZN2at6native18elementwise_kernelILi128ELi2EZNS0_22gpu_kernel_impl_nocastIZZNS0_23direct_copy_ke"
      "rnel_cudaERNS_18TensorIteratorBaseEENKUlvE_clEvEUlfE_EEvS4_RKT_EUliE_EEviT1_";
  mangled[at % mangled.size()] = replacement;
  const KernelName name = name_kernel(mangled);
  RC_ASSERT(name.mangled == mangled);
  RC_ASSERT(!name.demangled.empty());
}

TEST(KernelFilter, NamesMatchWholeAndPatternsAnywhere) {
  const KernelName scale = name_kernel("_ZN2ns5scaleIfEEvPT_");
  const auto selects = [&](const std::string& wanted, NameBase base = NameBase::function) {
    return KernelFilter({wanted}, base).selects(scale);
  };
  EXPECT_TRUE(selects("scale"));
  EXPECT_FALSE(selects("scal"));
  EXPECT_FALSE(selects("sc.le"));
  EXPECT_TRUE(selects("regex:c.l"));
  EXPECT_TRUE(selects("regex:^(?!nccl)\\w+$"));
  EXPECT_FALSE(selects("regex:float"));
  EXPECT_TRUE(selects("regex:ns::scale<float>", NameBase::demangled));
  EXPECT_TRUE(selects("_ZN2ns5scaleIfEEvPT_", NameBase::mangled));
  EXPECT_THROW(selects("regex:*gemm"), UserError);
}

TEST(KernelFilter, AMismatchOffersWhatWasSeen) {
  const std::vector<KernelName> seen = {name_kernel("reduce"), name_kernel("scale")};
  const auto way_out = [&](const std::string& wanted) {
    return explain_mismatch(KernelFilter({wanted}, NameBase::function), seen).way_out;
  };
  EXPECT_THAT(way_out("Scail"), HasSubstr("Closest: scale."));
  EXPECT_THAT(way_out("transpose"), HasSubstr("Seen: reduce, scale."));
  EXPECT_THAT(way_out("scale<float>"), HasSubstr("--kernel-name-base demangled"));
}

TEST(LibraryKernels, AreToldByTheirNames) {
  const std::map<Author, std::vector<std::string>> names = {
      {Author::library,
       {"nvjet_sm90_tst_64x8_64x16_2x1_v_bz_TNT", "_ZN5cudnn3ops6kernelEv", "_Z17gemv2T_kernel_valIiEvPf"}},
      {Author::pytorch, {"_ZN2at6native13reduce_kernelILi512EEEvPf"}},
      {Author::inductor, {"triton_poi_fused_add_0"}},
      {Author::xla,
       {"loop_add_fusion_1", "loop_add_fusion_11_double_buffer_clone", "gemm_fusion_dot", "wrapped_subtract",
        "wrapped_reduce_window_12", "triton_softmax_1",
        "_ZN15stream_executor3gpu22RepeatBufferKernelImplEPcll"}},
      {Author::user,
       {"matmul", "gemm_naive", "_Z9attentionPf", "_Z16gemm_bias_fusionPf", "loop_sum",
        "_Z4mineIN2at4HalfEEvPT_", "wrapped_matmul", "wrapped_add_kernel", "_Z11wrapped_addPf",
        "triton_softmax", "gemm_relu_fusion", "gemm_fusion_kernel"}}};
  for (const auto& [author, own] : names) {
    for (const std::string& name : own) {
      EXPECT_EQ(author_of(name_kernel(name)), author) << name;
      EXPECT_EQ(is_library_kernel(name_kernel(name)), author != Author::user) << name;
    }
  }
}

TEST(XlaHelpers, AreNoKernelsOfAUserWithTheSameNames) {
  const std::string xla = "_ZN15stream_executor3gpu";
  for (const auto& [name, helper] : std::map<std::string, XlaHelper>{
           {xla + "11DelayKernelEPVNS_17GpuSemaphoreStateES2_", XlaHelper::delay},
           {xla + "26RedzoneAllocatorKernelImplEPhhmPj", XlaHelper::check},
           {xla + "17xla_fp_comparisonIfEEvPT_S3_fmPi", XlaHelper::check},
           {xla + "22RepeatBufferKernelImplEPcll", XlaHelper::other},
           {"_ZN3xla3gpu20repeat_buffer_kernel18RepeatBufferKernelEPcll", XlaHelper::other},
           {"redzone_checker", XlaHelper::other},
           {"__xla_fp32_comparison", XlaHelper::other},
           {"_Z11DelayKernelPf", XlaHelper::none},
           {"_Z18RepeatBufferKernelPf", XlaHelper::none},
           {"xla_interpolate", XlaHelper::none}}) {
    EXPECT_EQ(xla_helper_of(name), helper) << name;
  }
}

}  // namespace
}  // namespace kprof::names
