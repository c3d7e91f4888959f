#pragma once

#include <string>

namespace kprof::names {

struct KernelName {
  std::string mangled;     // _ZN2ns5scaleIfEEvPT_
  std::string demangled;   // void ns::scale<float>(float *)
  std::string function;    // scale
  std::string short_name;  // scale<float>; long template arguments shrink to the one that says what it does
};

// A name that is not mangled, or is longer than 32,768 characters, stands for itself in every form.
KernelName name_kernel(const std::string& mangled);

}  // namespace kprof::names
