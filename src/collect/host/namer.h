#pragma once

#include "collect/host/batch.h"
#include "collect/host/symbols.h"

namespace kprof::host {

// "std::vector<>::push_back", of a whole signature.
std::string without_arguments(std::string_view function);

// Names and numbers the stacks of one run's batches, so that each is sent once.
class Namer {
 public:
  wire::HostEvents name(Batch batch);

 private:
  struct Hash {
    std::size_t operator()(const wire::HostStack& stack) const;
  };

  wire::NameId name_of(const std::string& text);
  wire::HostStackId called(wire::HostStackId caller, wire::HostStack frame);
  wire::HostStackId stack_of(const NativeStack& stack);
  wire::HostStackId stack_of(const PythonStack& stack);
  const wire::HostStack& frame_of(const NativeStack::Frame& frame);
  ThreadState reason_for(ThreadState by_call, const NativeStack& stack);

  collect::Symbols symbols_;
  wire::HostEvents* events_ = nullptr;  // that is being named
  std::unordered_map<std::string, wire::NameId> names_{{"", 0}};
  std::unordered_map<wire::HostStack, wire::HostStackId, Hash> stacks_;
  std::map<std::pair<const Binary*, std::uint64_t>, wire::HostStack> frames_;
};

}  // namespace kprof::host
