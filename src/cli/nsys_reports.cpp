#include "cli/nsys_reports.h"

#include <algorithm>

#include "cli/command.h"
#include "common/base/text.h"

namespace kprof::cli {
namespace {

const std::map<std::string, std::string> kOlderNames = {{"apigpusum", "cuda_api_gpu_sum"},
                                                        {"cudaapisum", "cuda_api_sum"},
                                                        {"cudaapitrace", "cuda_api_trace"},
                                                        {"gpukernsum", "cuda_gpu_kern_sum"},
                                                        {"gpukerngbsum", "cuda_gpu_kern_gb_sum"},
                                                        {"gpumemsizesum", "cuda_gpu_mem_size_sum"},
                                                        {"gpumemtimesum", "cuda_gpu_mem_time_sum"},
                                                        {"gpusum", "cuda_gpu_sum"},
                                                        {"gputrace", "cuda_gpu_trace"},
                                                        {"kernexecsum", "cuda_kern_exec_sum"},
                                                        {"kernexectrace", "cuda_kern_exec_trace"},
                                                        {"nvtxgpuproj", "nvtx_gpu_proj_trace"},
                                                        {"nvtxkernsum", "nvtx_kern_sum"},
                                                        {"nvtxppsum", "nvtx_pushpop_sum"},
                                                        {"nvtxpptrace", "nvtx_pushpop_trace"},
                                                        {"nvtxsesum", "nvtx_startend_sum"},
                                                        {"nvtxsum", "nvtx_sum"},
                                                        {"osrtsum", "osrt_sum"},
                                                        {"unifiedmemorytotals", "um_total_sum"}};

// How the names begin, in their newer and older forms.
const Texts kOnlyNsys = {"um_sum",  "um_cpu",  "umtotal", "umcpu",      "unifiedmemory", "mpi",
                         "network", "nvvideo", "openacc", "opengl_khr", "khrdebug",      "openmp",
                         "syscall", "ucx",     "vulkan",  "dx1",        "wddm"};
const Texts kTakeKernelNames = {"cuda_api_gpu_sum",    "cuda_gpu_kern_sum", "cuda_gpu_kern_gb_sum",
                                "cuda_gpu_sum",        "cuda_gpu_trace",    "cuda_kern_exec_sum",
                                "cuda_kern_exec_trace"};

}  // namespace

Tables default_reports() {
  Tables tables = statistics::overview_tables();
  std::erase_if(tables,
                [](const statistics::Table* table) { return table->shown != statistics::Shown::always; });
  return tables;
}

NsysReport find_nsys_report(const std::string& written) {
  const Texts parts = split(lower_case(written), ':');
  const std::string& given = parts.front();
  const std::string& name = kOlderNames.contains(given) ? kOlderNames.at(given) : given;
  if (std::ranges::any_of(kOnlyNsys, [&](const std::string& start) { return name.starts_with(start); }))
    return {};
  NsysReport report{&statistics::find_table(name)};
  for (const std::string& argument : std::span(parts).subspan(1)) {
    if (std::ranges::count(kTakeKernelNames, report.table->name) == 0)
      throw bad_value("report", written, "Write " + given + " alone: kprof takes no argument for it.");
    if (argument == "nvtx-name") {
      report.naming.by_range = true;
    } else if (argument == "base" || argument == "mangled") {
      report.naming.base = argument == "base" ? names::NameBase::function : names::NameBase::mangled;
    } else {
      throw bad_value("report", written, "Its arguments are nvtx-name, base and mangled.");
    }
  }
  return report;
}

}  // namespace kprof::cli
