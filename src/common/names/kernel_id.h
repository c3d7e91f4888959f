#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "common/names/kernel_filter.h"
#include "common/names/pattern.h"

namespace kprof::names {

// The launches that --kernel-id CONTEXT:STREAM:[regex:]NAME:INVOCATION selects. An empty part matches any.
// It counts the launches that it is shown, so each process needs a copy.
class KernelId {
 public:
  struct Launch {
    std::uint32_t context = 0;
    std::uint32_t stream = 0;
    auto operator<=>(const Launch&) const = default;
  };

  KernelId() = default;
  // Throws UserError.
  KernelId(const std::string& text, NameBase base);

  const std::string& text() const { return text_; }
  // Invocations count from 1, apart for each kernel, context and stream.
  bool selects_next(const KernelName& kernel, const Launch& launch);

 private:
  std::string text_;
  KernelFilter name_;
  TextTest context_;
  TextTest stream_;
  TextTest invocation_;
  std::map<std::pair<std::string, Launch>, std::uint64_t> invocations_;
};

}  // namespace kprof::names
