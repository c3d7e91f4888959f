#include "collect/host/namer.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

namespace kprof::host {
namespace {

using collect::starts_with_any;

constexpr std::size_t kMostStacks = 2'000'000;
constexpr std::size_t kLongestName = 1024;
constexpr std::size_t kLongestMangled = 64;
constexpr const char* kUnknownCallers = "[unknown callers]";

std::string file_name(const Binary* binary) {
  return binary != nullptr ? std::filesystem::path(binary->path).filename().string() : "[generated code]";
}

}  // namespace

std::string without_arguments(std::string_view function) {
  // The demangler gives up on some lambdas.
  if (function.starts_with("_Z")) return std::string(function.substr(0, kLongestMangled));
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string text;
  for (int depth = 0; !function.empty();) {
    if (depth == 0 && function.starts_with(kUnnamed)) {
      function.remove_prefix(kUnnamed.size());
    } else if (depth == 0 && text.ends_with("operator") && function.find_first_of("<>-(") == 0) {
      const std::size_t length = function.starts_with("()") ? 2 : function.find_first_not_of("<>-=");
      text += function.substr(0, std::max<std::size_t>(length, 1));
      function.remove_prefix(std::clamp<std::size_t>(length, 1, function.size()));
    } else {
      const char next = function.front();
      function.remove_prefix(1);
      if (next == '>' || next == ')') depth = std::max(depth - 1, 0);
      if (depth == 0 && next != '(' && next != ')') text += next;
      if (next == '<' || next == '(') ++depth;
    }
  }
  return text.starts_with("void ") ? text.substr(5) : text;
}

std::size_t Namer::Hash::operator()(const wire::HostStack& stack) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&stack), sizeof stack});
}

wire::NameId Namer::name_of(const std::string& text) {
  const auto [entry, added] = names_.try_emplace(text.substr(0, kLongestName), names_.size());
  if (added) events_->names.push_back(entry->first);
  return entry->second;
}

wire::HostStackId Namer::called(wire::HostStackId caller, wire::HostStack frame) {
  frame.caller = caller;
  if (stacks_.size() >= kMostStacks && !stacks_.contains(frame)) frame = {0, name_of("[too many stacks]")};
  const auto [entry, added] = stacks_.try_emplace(frame, stacks_.size() + 1);
  if (added) events_->stacks.push_back(frame);
  return entry->second;
}

const wire::HostStack& Namer::frame_of(const NativeStack::Frame& frame) {
  const auto [entry, added] =
      frames_.try_emplace({frame.binary, frame.binary != nullptr ? frame.address : 0});
  if (added) {
    const wire::Frame named =
        frame.binary != nullptr
            ? symbols_.frame_before(frame.binary->path, frame.address + 1, frame.binary->stamp)
            : wire::Frame();
    entry->second = {0, name_of(without_arguments(named.function)), name_of(file_name(frame.binary)),
                     name_of(named.file), named.line};
  }
  return entry->second;
}

wire::HostStackId Namer::stack_of(const NativeStack& stack) {
  wire::HostStackId id = stack.is_whole ? 0 : called(0, {0, name_of(kUnknownCallers)});
  const wire::HostStack* caller = nullptr;
  for (const NativeStack::Frame& raw : stack.frames | std::views::reverse) {
    const wire::HostStack& frame = frame_of(raw);
    // A stripped library's own functions cannot be told apart.
    if (frame.function != 0 || caller == nullptr || *caller != frame) id = called(id, frame);
    caller = &frame;
  }
  return stack.is_in_kernel ? called(id, {0, name_of("[kernel]")}) : id;
}

wire::HostStackId Namer::stack_of(const PythonStack& stack) {
  if (stack.frames.empty() && !stack.is_whole) return called(0, {0, name_of("[not sampled]")});
  wire::HostStackId id = stack.is_whole ? 0 : called(0, {0, name_of(kUnknownCallers)});
  for (const auto& [code, line] : stack.frames | std::views::reverse)
    id = called(id, {0, name_of(code->function), 0, name_of(code->file), static_cast<std::uint32_t>(line)});
  return id;
}

// The first caller outside the C library tells more than the system call does.
ThreadState Namer::reason_for(ThreadState by_call, const NativeStack& stack) {
  const auto is_plumbing = [](const NativeStack::Frame& frame) {
    return starts_with_any(file_name(frame.binary),
                           {"libc.so", "libc-", "libpthread", "libstdc++", "libkprof-osrt"});
  };
  auto callers = stack.frames | std::views::drop_while(is_plumbing);
  if (callers.empty()) return by_call;
  if (starts_with_any(file_name(callers.front().binary), {"libcuda.", "libnvidia-"})) return ThreadState::gpu;
  const auto takes_gil = [&](const NativeStack::Frame& frame) {
    return frame.binary != nullptr &&
           starts_with_any(
               symbols_.frame_before(frame.binary->path, frame.address + 1, frame.binary->stamp).function,
               {"take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread"});
  };
  const bool is_gil =
      by_call == ThreadState::lock && std::ranges::any_of(callers | std::views::take(3), takes_gil);
  return is_gil ? ThreadState::gil : by_call;
}

wire::HostEvents Namer::name(Batch batch) {
  wire::HostEvents& events = batch.events;
  events_ = &events;
  for (const Batch::Wait& wait : batch.waits) {
    wire::ThreadSpan& span = events.spans[wait.span];
    span.state = reason_for(span.state, wait.native);
    if (span.state == ThreadState::gpu) span.waker = 0;
    span.stack = wait.native.frames.empty() ? 0 : stack_of(wait.native);
    span.python_stack = stack_of(wait.python);
  }
  for (std::size_t at = 0; at < batch.stacks.size(); ++at)
    events.samples[at].stack = stack_of(batch.stacks[at]);
  for (std::size_t at = 0; at < batch.python_stacks.size(); ++at)
    events.python_samples[at].stack = stack_of(batch.python_stacks[at]);
  for (std::size_t at = 0; at < batch.libraries.size(); ++at)
    events.libraries[at].path = name_of(batch.libraries[at]->path);
  events_ = nullptr;
  return std::move(events);
}

}  // namespace kprof::host
