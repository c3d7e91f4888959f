#include "agent/program/functions.h"

#include <gmock/gmock.h>

#include <deque>

#include "common/base/text.h"

namespace kprof::agent {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// A module of one kernel, `plain`. Its address serves as the handle of both.
struct Loaded {
  bool is_of_library = false;
};

CUmodule module_of(void* loaded) { return static_cast<CUmodule>(loaded); }

// It locates no variable.
Driver driver_of_namesakes() {
  Driver driver(SharedLibrary::open(KPROF_BUILD_DIR "/tests/standin/lib/libcuda.so.1").value());
  driver.cuKernelGetFunction = [](CUfunction* function, CUkernel kernel) {
    *function = reinterpret_cast<CUfunction>(kernel);
    return reinterpret_cast<Loaded*>(kernel)->is_of_library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
  };
  driver.cuFuncGetName = [](const char** name, CUfunction /*function*/) {
    *name = "plain";
    return CUDA_SUCCESS;
  };
  driver.cuFuncGetModule = [](CUmodule* module, CUfunction function) {
    *module = module_of(function);
    return CUDA_SUCCESS;
  };
  driver.cuFuncLoad = [](auto...) { return CUDA_SUCCESS; };
  driver.cuFuncGetParamInfo = [](auto...) { return CUDA_ERROR_INVALID_VALUE; };
  driver.cuFuncGetAttribute = [](auto...) { return CUDA_SUCCESS; };
  driver.cuModuleGetGlobal = [](auto...) { return CUDA_ERROR_NOT_FOUND; };
  return driver;
}

class Namesakes : public testing::Test {
 protected:
  Loaded* load(const std::string& cubin, Loaded module = {}) {
    const std::string image = file_text(KPROF_BUILD_DIR "/tests/agent/" + cubin + ".cubin");
    functions.add_cubin({nullptr, loaded_.size()}, std::vector<std::uint8_t>(image.begin(), image.end()));
    return &loaded_.emplace_back(module);
  }
  std::string obstacle_of(Loaded* module) { return functions.resolve({}, module)->obstacle; }

  const Driver driver = driver_of_namesakes();
  AddressSpace space;
  Functions functions{driver, space};

 private:
  std::deque<Loaded> loaded_;
};

TEST_F(Namesakes, TheVariablesOfAnotherModuleAreNoObstacle) {
  load("symbols");
  EXPECT_THAT(obstacle_of(load("namesake")), IsEmpty());
}

TEST_F(Namesakes, ModulesThatStayLoadedDoNotHideAVariableThatIsLost) {
  for (int held = 0; held < 3; ++held) EXPECT_THAT(obstacle_of(load("namesake")), IsEmpty());
  EXPECT_THAT(obstacle_of(load("symbols")), HasSubstr("could not locate"));
  EXPECT_THAT(obstacle_of(load("namesake")), IsEmpty());
}

TEST_F(Namesakes, OnlyALaunchedModuleWithNoVariableAndNoLibraryIsOnlyCode) {
  Loaded* const own = load("namesake");
  EXPECT_FALSE(functions.is_only_code(module_of(own)));
  functions.resolve({}, own);
  EXPECT_TRUE(functions.is_only_code(module_of(own)));
  for (const auto& [cubin, is_of_library] : {std::pair("namesake", true), std::pair("symbols", false)}) {
    Loaded* const other = load(cubin, {is_of_library});
    functions.resolve({}, other);
    EXPECT_FALSE(functions.is_only_code(module_of(other))) << cubin;
  }
}

TEST_F(Namesakes, AHandleMayComeBackForOtherCode) {
  Loaded* const reused = load("namesake");
  EXPECT_THAT(obstacle_of(reused), IsEmpty());
  functions.forget_module(module_of(reused));
  functions.remove_cubin({nullptr, 0});
  load("symbols");
  EXPECT_THAT(obstacle_of(reused), HasSubstr("could not locate"));
}

}  // namespace
}  // namespace kprof::agent
