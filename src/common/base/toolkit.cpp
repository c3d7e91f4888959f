#include "common/base/toolkit.h"

#include <cuda.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "common/base/error.h"

namespace kprof {
namespace {

constexpr int kToolkitMajor = CUDA_VERSION / 1000;

std::vector<std::string> toolkit_roots() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) roots.emplace_back(root);
  }
  roots.insert(roots.end(), {KPROF_CUDA_ROOT, "/usr/local/cuda"});
  return roots;
}

std::string how_to_get_cupti() {
  return "Install the CUDA " + std::to_string(kToolkitMajor) +
         " toolkit (https://developer.nvidia.com/cuda-downloads), set CUDA_HOME to it, or set " +
         kCuptiVariable + " to the path of " + cupti_soname() + ".";
}

}  // namespace

std::string cupti_soname() { return "libcupti.so." + std::to_string(kToolkitMajor); }

SharedLibrary load_cupti() {
  std::string error;
  if (const char* chosen = std::getenv(kCuptiVariable); chosen != nullptr && *chosen != '\0') {
    if (auto library = SharedLibrary::open(chosen, &error)) return *library;
    throw UserError(std::string("cannot load the CUPTI named by ") + kCuptiVariable + ": " + error,
                    how_to_get_cupti());
  }
  for (const std::string& root : toolkit_roots()) {
    for (const char* folder : {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"}) {
      if (auto library = SharedLibrary::open(root + folder + cupti_soname())) return *library;
    }
  }
  if (auto library = SharedLibrary::open(cupti_soname(), &error)) return *library;
  throw UserError("cannot load CUPTI, the toolkit's profiling library: " + error, how_to_get_cupti());
}

SharedLibrary load_beside(const SharedLibrary& cupti, const std::string& name) {
  const std::string path = cupti.path();
  if (auto library = SharedLibrary::open(path.substr(0, path.rfind('/') + 1) + name)) return *library;
  std::string error;
  if (auto library = SharedLibrary::open(name, &error)) return *library;
  throw UserError("cannot load " + name + ", which belongs beside " + path + ": " + error,
                  how_to_get_cupti());
}

std::string find_toolkit_program(const std::string& name) {
  for (std::string path : toolkit_roots()) {
    path += "/bin/" + name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

}  // namespace kprof
