#include "agent/opengl/vendor.h"

#include <map>

#include "agent/opengl/functions.h"

namespace kprof::agent::opengl {
namespace {

// The places of getProcAddress in __EGLapiImports and __GLXapiImports, which libglvnd keeps for good.
constexpr int kFinderInEgl = 3;
constexpr int kFinderInGlx = 1;
constexpr int kImportsArgument = 3;

void* in_place_of(void* function, Interceptor* interceptor) {
  void* thunk = interceptor != nullptr ? thunk_for(*interceptor) : nullptr;
  return thunk != nullptr ? thunk : function;
}

class Finder : public Interceptor {
 public:
  explicit Finder(FindFunction find) : find_(find) {}

  Result intercept(const Arguments& arguments) override {
    const auto* name = reinterpret_cast<const char*>(arguments.integers[0]);
    void* function = find_(name);
    if (function == nullptr) return {};
    const std::lock_guard lock(mutex_);
    void*& given = given_[{name, function}];
    if (given == nullptr) given = in_place_of(function, new_interceptor(name, function, find_));
    return {reinterpret_cast<std::uint64_t>(given)};
  }

 private:
  FindFunction find_;
  std::mutex mutex_;
  std::map<std::pair<std::string, void*>, void*> given_;
};

class Main : public Interceptor {
 public:
  Main(void* function, int finder_at) : function_(function), finder_at_(finder_at) {}

  Result intercept(const Arguments& arguments) override {
    const Result result = forward(function_, arguments);
    void*& find = reinterpret_cast<void**>(arguments.integers[kImportsArgument])[finder_at_];
    if (find != nullptr) find = in_place_of(find, new Finder(reinterpret_cast<FindFunction>(find)));
    return result;
  }

 private:
  void* function_;
  int finder_at_;
};

}  // namespace

void* stand_before(void* vendor_main, bool is_egl) {
  return in_place_of(vendor_main, new Main(vendor_main, is_egl ? kFinderInEgl : kFinderInGlx));
}

}  // namespace kprof::agent::opengl
