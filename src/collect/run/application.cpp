#include "collect/run/application.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/base/command.h"
#include "common/base/text.h"

namespace kprof::collect {
namespace {

namespace fs = std::filesystem;

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

bool is_runnable(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// As a shell would; then, as ncu does, in the current folder.
std::string find_program(const std::string& name) {
  std::string path = name;
  if (name.find('/') == std::string::npos) {
    const char* folders = std::getenv("PATH");
    for (const std::string& folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
      path = (folder.empty() ? "." : folder) + "/" + name;
      if (is_runnable(path)) return path;
    }
    path = "./" + name;
  }
  if (is_runnable(path)) return path;
  std::error_code ignored;
  if (name.empty() || !fs::exists(path, ignored)) {
    throw CannotStart("cannot run '" + name + "': there is no such program",
                      "Check its name and folder. kprof's own options go before it.", kNotFound);
  }
  if (fs::is_directory(path, ignored)) {
    throw CannotStart("cannot run '" + name + "': it is a folder", "Name the program in it.", kCannotExecute);
  }
  std::string way_out =
      "Allow it with chmod +x, or name its interpreter first, as in: kprof python3 script.py";
  if (name.ends_with(".kprof")) way_out = "To print a report, write kprof -i " + name;
  if (name.ends_with(".cu")) way_out = "Compile it with nvcc, and profile the program that results.";
  throw CannotStart("cannot run '" + name + "': it is not executable", way_out, kCannotExecute);
}

std::string own_library(const std::string& name) {
  const fs::path path =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / KPROF_PRIVATE_LIBDIR / name;
  if (access(path.c_str(), R_OK) != 0) {
    throw UserError(
        "cannot read " + path.string() + ": " + std::strerror(errno),
        "kprof needs the lib folder beside its bin folder. Link to the program; do not copy it alone.");
  }
  return path;
}

std::string preloadable(const std::string& name, const PrivateFolder& folder) {
  std::string library = own_library(name);
  if (can_be_preloaded(library)) return library;
  fs::create_symlink(library, folder.file(name));
  return folder.file(name);
}

std::vector<std::string> make_environment(const PrivateFolder& folder, const std::string& socket,
                                          const wire::Settings& settings) {
  const std::string agent = own_library("libkprof-agent.so");
  std::string shim = preloadable("libkprof-shim.so", folder);
  if (settings.trace_os) shim += ":" + preloadable("libkprof-osrt.so", folder);
  if (settings.trace_opencl || settings.trace_opengl)
    shim += ":" + preloadable("libkprof-vendors.so", folder);
  const auto before = [](const std::string& first, const char* name) {
    return name + ("=" + first) +
           (environment_variable(name).empty() ? "" : ":" + environment_variable(name));
  };
  std::vector<std::string> environment = {"CUDA_INJECTION64_PATH=" + agent,
                                          wire::kSocketVariable + ("=" + socket), before(shim, "LD_PRELOAD"),
                                          // AddressSanitizer refuses to start behind a preloaded library.
                                          before("verify_asan_link_order=0", "ASAN_OPTIONS")};
  if (settings.nvtx) environment.push_back("NVTX_INJECTION64_PATH=" + agent);
  if (settings.trace_opencl) {
    environment.insert(environment.end(),
                       {"KPROF_OPENCL=1", before(preloadable("libkprof-agent.so", folder), "OPENCL_LAYERS")});
  }
  // With patching, a vendor may rewrite the entry points to bypass the table.
  if (settings.trace_opengl)
    environment.insert(environment.end(), {"KPROF_OPENGL=1", "__GLVND_DISALLOW_PATCHING=1"});
  if (settings.trace) environment.push_back(wire::kTraceVariable + ("=" + std::to_string(getpid())));
  std::vector<std::string> own = environment;
  own.push_back(wire::kTraceVariable + std::string("="));  // never that of a kprof trace around this kprof
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    if (std::ranges::none_of(own, [&](const std::string& set) { return set.starts_with(name); })) {
      environment.emplace_back(inherited);
    }
  }
  return environment;
}

bool holds(const std::string& path, std::string_view wanted) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string block(1 << 20, '\0'); file.read(block.data(), std::ssize(block)).gcount() > 0;) {
    text.erase(0, text.size() - std::min(text.size(), wanted.size())).append(block, 0, file.gcount());
    if (text.find(wanted) != std::string::npos) return true;
  }
  return false;
}

CannotStart explain_exec_error(const std::string& name, int error) {
  const std::string start = "cannot run '" + name + "': ";
  if (error == ENOENT) {
    return {start + "its interpreter is missing",
            "Check its #! line, which must not end in a Windows line break.", kCannotExecute};
  }
  if (error == ENOEXEC) {
    return {start + "it is not a program for this machine",
            "A script needs a #! line, or its interpreter named first, as in: kprof sh script.sh",
            kCannotExecute};
  }
  return {start + std::strerror(error), "Check that it runs without kprof.", kCannotExecute};
}

}  // namespace

Application::Application(std::vector<std::string> command, const PrivateFolder& folder,
                         const std::string& socket, const wire::Settings& settings)
    : command_(std::move(command)),
      program_(find_program(command_.at(0))),
      environment_(make_environment(folder, socket, settings)) {}

pid_t Application::start(const sigset_t& blocked_signals) const try {
  return spawn(command_, {.blocked = blocked_signals, .program = program_, .environment = &environment_});
} catch (const CannotSpawn& failure) {
  throw explain_exec_error(command_.front(), failure.error);
}

bool is_program(const std::string& name) try {
  return !find_program(name).empty();
} catch (const CannotStart&) {
  return false;
}

void become(const std::vector<std::string>& command) {
  execv(find_program(command.at(0)).c_str(), c_strings(command).data());
  throw explain_exec_error(command.front(), errno);
}

bool Application::may_use_cuda() const {
  if (fs::path(program_).filename().string().starts_with("python")) return true;
  std::string start(2, '\0');
  const bool is_unknown = !std::ifstream(program_).read(start.data(), std::ssize(start)) || start == "#!";
  return is_unknown || holds(program_, "libcuda");  // the driver's name, and the start of the runtime's
}

const char* Application::other_api() const {
  if (holds(program_, "libOpenCL.so")) return "OpenCL";
  const auto is_named = [&](const char* library) { return holds(program_, library); };
  return std::ranges::any_of(std::array{"libEGL.so", "libGL.so", "libGLX.so"}, is_named) ? "OpenGL" : nullptr;
}

}  // namespace kprof::collect
