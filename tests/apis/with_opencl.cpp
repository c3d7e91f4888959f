// Uses a queue with profiling and two without. Prints, as JSON, its calls, its events' times and all that it
// saw.

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <array>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>

namespace {

constexpr std::size_t kItems = 1 << 16;
constexpr std::size_t kBytes = kItems * sizeof(cl_uint);
constexpr const char* kSource = R"(
  kernel void churn(global uint* data) {
    uint value = data[get_global_id(0)];
    for (int count = 0; count < 200; ++count) value = value * 1664525 + (value >> 7) + 1;
    data[get_global_id(0)] = value;
  }
  kernel void bump(global uint* data) { ++data[get_global_id(0)]; })";

std::map<std::string, int> calls;
nlohmann::json seen;

#define CALL(function, ...) (++calls[#function], function(__VA_ARGS__))

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_event* event = nullptr,
              const cl_event* after = nullptr) {
  return CALL(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &kItems, nullptr, after != nullptr ? 1 : 0,
              after, event);
}

void look_at(cl_command_queue queue, cl_kernel kernel, cl_context context) {
  cl_command_queue_properties properties = 0;
  CALL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  std::array<cl_queue_properties, 8> list{};
  std::size_t size = 0;
  CALL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list.data(), &size);
  cl_event gate = CALL(clCreateUserEvent, context, nullptr);
  cl_event event = nullptr;
  launch(queue, kernel, &event, &gate);
  cl_uint references = 0;
  CALL(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr);
  CALL(clSetUserEventStatus, gate, CL_COMPLETE);
  CALL(clWaitForEvents, 1, &event);
  cl_ulong time = 0;
  const cl_int timed =
      CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
  CALL(clReleaseEvent, event);
  seen["queues"].push_back({properties, list, size, references, timed});
}

__attribute__((noinline)) void make_mistakes(cl_context context, cl_program program) {
  cl_int error = 0;
  CALL(clCreateKernel, program, "absent", &error);
  seen["errors"] = {error, CALL(clCreateBuffer, context, 0, 0, nullptr, nullptr) == nullptr};
}

}  // namespace

int main() try {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (CALL(clGetPlatformIDs, 1, &platform, nullptr) != CL_SUCCESS) return 77;
  CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = CALL(clCreateContext, nullptr, 1, &device, nullptr, nullptr, nullptr);
  const std::array<cl_queue_properties, 3> profiling{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  cl_command_queue timed =
      CALL(clCreateCommandQueueWithProperties, context, device, profiling.data(), nullptr);
  cl_command_queue plain = CALL(clCreateCommandQueueWithProperties, context, device, nullptr, nullptr);
  cl_command_queue old = CALL(clCreateCommandQueue, context, device, 0, nullptr);
  const char* source = kSource;
  cl_program program = CALL(clCreateProgramWithSource, context, 1, &source, nullptr, nullptr);
  CALL(clBuildProgram, program, 0, nullptr, "", nullptr, nullptr);
  cl_mem buffer = CALL(clCreateBuffer, context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr);
  cl_kernel churn = CALL(clCreateKernel, program, "churn", nullptr);
  cl_kernel bump = CALL(clCreateKernel, program, "bump", nullptr);
  for (cl_kernel kernel : {churn, bump})
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), static_cast<void*>(&buffer));

  std::vector<cl_uint> data(kItems, 1);
  CALL(clEnqueueWriteBuffer, plain, buffer, CL_TRUE, 0, kBytes, data.data(), 0, nullptr, nullptr);
  std::array<cl_event, 5> events{};
  for (cl_event& event : events) launch(timed, churn, &event);
  CALL(clFinish, timed);
  nlohmann::json times;
  for (cl_event event : events) {
    std::array<cl_ulong, 2> ends{};
    for (int which = 0; which < 2; ++which)
      CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START + which, sizeof(cl_ulong),
           &ends.at(which), nullptr);
    times.push_back(ends[1] - ends[0]);
    CALL(clReleaseEvent, event);
  }
  std::thread([&] {
    for (int count = 0; count < 300; ++count) launch(plain, bump);
    CALL(clFinish, plain);
  }).join();
  for (cl_command_queue queue : {timed, plain, old}) look_at(queue, bump, context);
  make_mistakes(context, program);
  void* mapped =
      CALL(clEnqueueMapBuffer, old, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, nullptr, nullptr, nullptr);
  CALL(clEnqueueUnmapMemObject, old, buffer, mapped, 0, nullptr, nullptr);
  CALL(clEnqueueReadBuffer, old, buffer, CL_TRUE, 0, kBytes / 2, data.data(), 0, nullptr, nullptr);
  seen["sum"] = std::accumulate(data.begin(), data.end(), 0U);
  CALL(clReleaseCommandQueue, plain);
  std::cout << nlohmann::json{{"calls", calls}, {"times", times}, {"seen", seen}} << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
