#include "standin/programs/lane.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <sstream>
#include <stdexcept>

namespace {

using std::chrono::milliseconds;

// Waiting for the whole GPU, as a free does, would break another lane's capture.
std::recursive_mutex no_capture;

// After those that "on" selects.
constexpr std::size_t kCapture = 4;
constexpr std::size_t kBranch = 5;

void scramble(void* buffer) {
  for (unsigned index = 0; index < kSamples; ++index) {
    volatile std::uint32_t& word = static_cast<Buffer*>(buffer)->sample(index);
    word = (word * 5) + index + 1;
  }
}

// Of one conditional node, whose condition holds.
CUgraph under_condition(CUgraph body) {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUgraphNodeParams params{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  params.conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1};
  CHECK(cuDevicePrimaryCtxRetain(&params.conditional.ctx, 0));
  CHECK(cuGraphCreate(&graph, 0));
  CHECK(cuGraphConditionalHandleCreate(&params.conditional.handle, graph, params.conditional.ctx, 1,
                                       CU_GRAPH_COND_ASSIGN_DEFAULT));
  CHECK(cuGraphAddNode_v2(&node, graph, nullptr, nullptr, 0, &params));
  CHECK(cuGraphAddChildGraphNode(&node, params.conditional.phGraph_out[0], nullptr, 0, body));
  return graph;
}

// Of 16 SMs.
CUstream green_stream() {
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUstream stream = nullptr;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&part, &parts, &all, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
  CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  return stream;
}

void ask_about(CUdeviceptr address) {
  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* value = &type;
  CHECK(cuPointerGetAttributes(1, &attribute, &value, address));
}

std::filesystem::path beside_program(const std::string& file) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(file);
}

}  // namespace

CUmodule load_module(const std::string& name) {
  std::ostringstream cubin;
  cubin << std::ifstream(beside_program(name + ".cubin")).rdbuf();
  CUmodule module = nullptr;
  CHECK(cuModuleLoadData(&module, cubin.str().data()));
  return module;
}

Lane::Lane(unsigned number, CUmodule module) : number_(number), module_(module) {
  streams_ = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
  for (const CUstream_flags flags :
       {CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING})
    CHECK(cuStreamCreate(&streams_.emplace_back(), flags));
  CHECK(cuEventCreate(&branch_, CU_EVENT_DISABLE_TIMING));
  for (const char* name : {"constants", "variables"}) {
    CUdeviceptr all = 0;
    CHECK(cuModuleGetGlobal(&all, nullptr, module, name));
    buffers_.try_emplace(name, all + (4 * kSamples * number), 4 * kSamples);
  }
}

void Lane::take(const Step& step) {
  if (!manage(step) && !launch(step) && !transfer(step) && !use_graph(step) && !use_host(step))
    throw std::invalid_argument(step.at(0));
}

Buffer& Lane::buffer(const std::string& word) { return buffers_.at(word.substr(0, word.find('@'))); }

Route Lane::route(const std::string& word) {
  const std::size_t at = word.find('@');
  return buffer(word).route(at == std::string::npos ? "direct" : word.substr(at + 1));
}

// No two launches of a script have the same grid, unless they are of one graph's node.
unsigned Lane::next_grid() { return (kMostLanes * grids_++) + number_ + 1; }

void Lane::in_order(const std::set<Buffer*>& buffers, const std::function<void()>& enqueue) {
  if (capturing_) {
    in_graph_.insert(buffers.begin(), buffers.end());
    return enqueue();
  }
  for (const Buffer* used : buffers) CHECK(cuStreamWaitEvent(stream_, used->used, 0));
  enqueue();
  for (const Buffer* used : buffers) CHECK(cuEventRecord(used->used, stream_));
}

void Lane::wait_for(const Buffer& buffer) const {
  CHECK(cuEventSynchronize(buffer.used));
  int concurrent = 0;
  CHECK(cuDeviceGetAttribute(&concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0));
  if (buffer.is_managed() && concurrent == 0) CHECK(cuCtxSynchronize());
}

bool Lane::manage(const Step& step) {
  const std::string& verb = step[0];
  if (verb == "on") {
    stream_ = streams_.at(std::stoul(step.at(1)));
    return true;
  }
  if (verb == "green") {
    stream_ = green_stream();
    return true;
  }
  if (verb == "shared") {
    shared_bytes_ = std::stoul(step.at(1));
    return true;
  }
  if (verb == "prefer_l1") {
    CUfunction kernel = nullptr;
    CHECK(cuModuleGetFunction(&kernel, module_, step.at(1).c_str()));
    CHECK(cuFuncSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1));
    return true;
  }
  if (verb == "persist") {
    const Buffer& kept = buffer(step.at(1));
    const CUstreamAttrValue value{.accessPolicyWindow = {reinterpret_cast<void*>(kept.address), kept.size, 1,
                                                         CU_ACCESS_PROPERTY_PERSISTING,
                                                         CU_ACCESS_PROPERTY_STREAMING}};
    CHECK(cuStreamSetAttribute(stream_, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
    return true;
  }
  if (verb == "multicast") {
    const Buffer& shared = buffer(step.at(1));
    CHECK(cuMulticastBindAddr(0, 0, shared.address, shared.size, 0));
    return true;
  }
  if (!std::set<std::string>{"new", "free", "free_twice", "sync", "close"}.contains(verb)) return false;
  const std::lock_guard lock(no_capture);
  if (verb == "new") {
    buffers_.try_emplace(step.at(1), step.at(2), step.size() > 3 ? std::stoul(step[3]) : 400);
  } else if (verb == "free") {
    buffers_.extract(step.at(1)).mapped().free(stream_);
  } else if (verb == "free_twice") {
    const auto entry = buffers_.extract(step.at(1));
    entry.mapped().free(stream_);
    fold(cuMemFree(entry.mapped().address));
  } else if (verb == "sync") {
    CHECK(cuCtxSynchronize());
  } else {
    CUdeviceptr word = 0;
    CHECK(cuMemAlloc(&word, 4));
    CHECK(cuMemFree(word));
    ask_about(word);  // kprof has to finish the free first
  }
  return true;
}

void Lane::enqueue_kernel(const std::string& name, Job job) {
  CUfunction kernel = nullptr;
  CHECK(cuModuleGetFunction(&kernel, module_, name.c_str()));
  const unsigned grid = next_grid();
  if (shared_bytes_ != 0) {
    int limit = 0;
    CHECK(cuFuncGetAttribute(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel));
    fold(limit);
    CHECK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             static_cast<int>(shared_bytes_)));
  }
  std::size_t size = sizeof job;
  std::array<void*, 1> parameters{&job};
  std::array<void*, 5> packed{CU_LAUNCH_PARAM_BUFFER_POINTER, &job, CU_LAUNCH_PARAM_BUFFER_SIZE, &size};
  const CUlaunchConfig config{grid, 1, 1, 32, 1, 1, shared_bytes_, stream_};
  if (grids_ % 3 == 0) return CHECK(cuLaunchKernelEx(&config, kernel, parameters.data(), nullptr));
  CHECK(cuLaunchKernel(kernel, grid, 1, 1, 32, 1, 1, shared_bytes_, stream_,
                       grids_ % 3 == 1 ? parameters.data() : nullptr,
                       grids_ % 3 == 1 ? nullptr : packed.data()));
}

// Mixes the buffer by a kernel whose module is loaded only for that.
void Lane::use_new_module(const std::string& word) {
  const std::lock_guard lock(no_capture);
  CUmodule module = load_module("loaded");
  CUfunction kernel = nullptr;
  CUdeviceptr log = 0;
  CHECK(cuModuleGetFunction(&kernel, module, "loaded"));
  CHECK(
      cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(grids_)));
  CHECK(cuFuncSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_SHARED));
  CHECK(cuModuleGetGlobal(&log, nullptr, module_, "kernel_log"));
  Job job{route(word), route(word), sum_, number_};
  std::array<void*, 2> parameters{&job, &log};
  in_order({&buffer(word)}, [&] {
    CHECK(cuLaunchKernel(kernel, next_grid(), 1, 1, 32, 1, 1, 0, stream_, parameters.data(), nullptr));
  });
  CHECK(cuStreamSynchronize(stream_));
  CHECK(cuModuleUnload(module));
}

// Mixes the buffer with a copy of itself, in memory that lives only for that.
void Lane::use_scratch(Buffer& target) {
  in_order({&target, &buffer("constants"), &buffer("variables")}, [&] {
    CUdeviceptr scratch = 0;
    CHECK(cuMemAllocAsync(&scratch, target.size, stream_));
    CHECK(cuMemcpyAsync(scratch, target.address, target.size, stream_));
    const Route own = target.route("direct");
    enqueue_kernel("mix", {own, {scratch, 0, 0, own.words}, sum_, number_});
    CHECK(cuMemFreeAsync(scratch, stream_));
  });
}

bool Lane::launch(const Step& step) {
  const std::string& name = step[0];
  if (name == "scratch") {
    use_scratch(buffer(step.at(1)));
    return true;
  }
  if (name == "jit") {
    use_new_module(step.at(1));
    return true;
  }
  const std::map<std::string, std::string> xla_names{
      {"delay", "_ZN15stream_executor3gpu11DelayKernelE3Job"},
      {"check", "_ZN15stream_executor3gpu26RedzoneAllocatorKernelImplE3Job"}};
  if (!std::set<std::string>{"mix", "stir", "say", "set", "linger", "await", "delay", "check"}.contains(name))
    return false;
  const std::string& target = step.at(1);
  const std::string& source = name == "set" || step.size() < 3 ? target : step[2];
  const bool takes_value = name == "set" || name == "check";
  const Job job{route(target), route(source), takes_value ? std::stoi(step.back()) : sum_, number_};
  const auto enqueue = [&] { enqueue_kernel(xla_names.contains(name) ? xla_names.at(name) : name, job); };
  // What it waits for cannot come after it.
  if (name == "await" || name == "delay") {
    enqueue();
  } else {
    in_order({&buffer(target), &buffer(source), &buffer("constants"), &buffer("variables")}, enqueue);
  }
  return true;
}

void Lane::download(Buffer& buffer) {
  std::vector<std::uint32_t> words(buffer.size / 4);
  in_order({&buffer}, [&] { CHECK(cuMemcpyDtoHAsync(words.data(), buffer.address, buffer.size, stream_)); });
  CHECK(cuStreamSynchronize(stream_));
  for (const std::uint32_t word : words) fold(word);
}

bool Lane::transfer(const Step& step) {
  const std::string& verb = step[0];
  const auto change = [&](const std::function<CUresult(Buffer&)>& enqueue) {
    Buffer& target = buffer(step.at(1));
    in_order({&target, &buffer(step.back())}, [&] { CHECK(enqueue(target)); });
    return true;
  };
  if (verb == "copy") {
    const Buffer& from = buffer(step.at(2));
    return change([&](Buffer& to) {
      return cuMemcpyAsync(to.address, from.address, std::min(to.size, from.size), stream_);
    });
  }
  if (verb == "upload")
    return change([&](Buffer& to) { return cuMemcpyHtoDAsync(to.address, &sum_, 4, stream_); });
  if (verb == "fill")
    return change([&](Buffer& to) { return cuMemsetD8Async(to.address + 1, sum_, to.size - 1, stream_); });
  if (verb == "fill_rows")
    return change([&](Buffer& to) { return cuMemsetD2D32Async(to.address, 8, sum_, 1, 2, stream_); });
  if (verb == "write_value")
    return change([&](Buffer& to) { return cuStreamWriteValue32(stream_, to.address, sum_, 0); });
  if (verb == "host_function")
    return change([&](Buffer& to) { return cuLaunchHostFunc(stream_, scramble, &to); });
  if (verb == "stale") {
    const CUdeviceptr pointer = buffer(step.at(2)).address;
    return change([&](Buffer& to) { return cuMemcpyHtoDAsync(to.address + 8, &pointer, 8, stream_); });
  }
  if (verb == "download") download(buffer(step.at(1)));
  return verb == "download";
}

void Lane::end_capture(const std::string& verb) {
  CUgraph captured = nullptr;
  CHECK(cuStreamEndCapture(streams_[kCapture], &captured));
  capturing_ = false;
  no_capture.unlock();
  if (CUgraphExecUpdateResultInfo info; verb == "update")
    return CHECK(cuGraphExecUpdate(executable_, captured, &info));
  if (verb == "swap") return CHECK(cuGraphExecChildGraphNodeSetParams(executable_, second_child_, captured));
  graph_ = captured;
  if (CUgraphNode first_child = nullptr; verb == "nest") {
    CHECK(cuGraphCreate(&graph_, 0));
    CHECK(cuGraphAddChildGraphNode(&first_child, graph_, nullptr, 0, captured));
    CHECK(cuGraphAddChildGraphNode(&second_child_, graph_, &first_child, 1, captured));
  }
  if (verb == "guard") graph_ = under_condition(captured);
  if (executable_ != nullptr) CHECK(cuGraphExecDestroy(executable_));
  CHECK(cuGraphInstantiate(&executable_, graph_, 0));
}

bool Lane::use_graph(const Step& step) {
  const std::string& verb = step[0];
  const auto node = [&] {
    std::array<CUgraphNode, 64> nodes{};
    std::size_t count = nodes.size();
    CHECK(cuGraphGetNodes(graph_, nodes.data(), &count));
    return nodes.at(std::stoul(step.at(1)) % count);
  };
  const auto hand_over = [&](std::size_t from, std::size_t to) {
    CHECK(cuEventRecord(branch_, streams_[from]));
    CHECK(cuStreamWaitEvent(stream_ = streams_[to], branch_, 0));
  };
  if (verb == "capture") {
    no_capture.lock();
    capturing_ = true;
    in_graph_.clear();
    CHECK(cuStreamBeginCapture(stream_ = streams_[kCapture], CU_STREAM_CAPTURE_MODE_RELAXED));
  } else if (verb == "branch") {
    hand_over(kCapture, kBranch);
  } else if (verb == "trunk") {
    stream_ = streams_[kCapture];
  } else if (verb == "join") {
    hand_over(kBranch, kCapture);
  } else if (verb == "instantiate" || verb == "update" || verb == "nest" || verb == "swap" ||
             verb == "guard") {
    end_capture(verb);
  } else if (verb == "graph") {
    in_order(in_graph_, [&] { CHECK(cuGraphLaunch(executable_, stream_)); });
  } else if (verb == "enable") {
    CHECK(cuGraphNodeSetEnabled(executable_, node(), std::stoul(step.at(2))));
  } else if (verb == "regrid") {
    CUDA_KERNEL_NODE_PARAMS params{};
    CHECK(cuGraphKernelNodeGetParams(node(), &params));
    params.gridDimX = next_grid();
    CHECK(cuGraphExecKernelNodeSetParams(executable_, node(), &params));
  } else {
    return false;
  }
  return true;
}

bool Lane::use_host(const Step& step) {
  const std::string& verb = step[0];
  if (verb == "touch" || verb == "clear" || verb == "compute") {
    Buffer& target = buffer(step.at(1));
    wait_for(target);
    for (unsigned index = 0; index < kSamples; ++index) fold(target.sample(index));
    if (verb == "touch") scramble(&target);
    for (unsigned index = 0; verb == "clear" && index < kSamples; ++index) target.sample(index) = 0;
    if (verb != "compute") return true;
    const auto end = std::chrono::steady_clock::now() + milliseconds(std::stoi(step.at(2)));
    while (std::chrono::steady_clock::now() < end) target.sample(0) = target.sample(0);
  } else if (verb == "raise") {
    buffer(step.at(1)).sample(0) = 1;
  } else if (verb == "sleep") {
    std::this_thread::sleep_for(milliseconds(std::stoi(step.at(1))));
  } else if (verb == "plugin") {
    if (dlopen(beside_program("libslow_plugin.so").c_str(), RTLD_NOW) == nullptr)
      throw std::runtime_error(dlerror());
  } else if (verb == "thread") {
    start_helper(step);
  } else {
    return false;
  }
  return true;
}

// One that writes counts up in the buffer's second word, and fails the script if that is ever rewound.
void Lane::start_helper(const Step& step) {
  if (step.at(1) == "raising") {
    helpers_.emplace_back([&flag = buffer(step.at(2)).sample(0)] {
      std::this_thread::sleep_for(milliseconds(150));
      flag = 1;
    });
    return;
  }
  if (step[1] == "parked") {
    std::promise<pid_t> started;
    std::future<pid_t> thread = started.get_future();
    helpers_.emplace_back([this, started = std::move(started)]() mutable {
      started.set_value(gettid());
      done_.wait(false);
    });
    const std::string stat = "/proc/self/task/" + std::to_string(thread.get()) + "/stat";
    for (std::string line; line.find(") S ") == std::string::npos; std::getline(std::ifstream(stat), line))
      std::this_thread::sleep_for(milliseconds(1));
    return;
  }
  volatile std::uint32_t* word = step.at(1) == "writing" ? &buffer(step.at(2)).sample(0) + 1 : nullptr;
  helpers_.emplace_back([this, word] {
    for (std::uint32_t count = 0; !done_; ++count) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      if (word == nullptr) continue;
      CHECK(*word == count ? CUDA_SUCCESS : CUDA_ERROR_ASSERT);
      *word = count + 1;
    }
    if (word != nullptr) *word = 0;
  });
  std::this_thread::sleep_for(milliseconds(2));
}

std::uint32_t Lane::finish() {
  take({"sync"});
  take({"close"});
  done_ = true;
  done_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
  stream_ = streams_[3];
  for (auto& [name, buffer] : buffers_) download(buffer);
  return sum_;
}
