#include "report/statistics/host_selection.h"

#include <algorithm>
#include <filesystem>

namespace kprof::statistics {
namespace {

bool is_interpreter(const store::Frame& frame) {
  return frame.module != frame.file &&
         (frame.module.starts_with("python") || frame.module.starts_with("libpython"));
}

// Not one of the wrappers that Python's libraries put around what the user calls.
bool is_public(const store::Frame& frame) {
  if (!frame.file.ends_with(".py")) return true;
  const std::string_view name = std::string_view(frame.function).substr(frame.function.rfind('.') + 1);
  return frame.function.find("<locals>") == std::string::npos &&
         (!name.starts_with('_') || name.ends_with("__"));
}

}  // namespace

void HostSelection::each_span(const Visitor<store::ThreadSpan>& visit) const {
  whole.each_span([&](store::ThreadSpan span) {
    span.start = std::max(span.start, events.filter.from);
    span.end = std::min(span.end, events.filter.to);
    if (span.start < span.end && events.has(whole.threads.at(span.thread).pid, span.start, span.end))
      visit(span);
  });
}

void HostSelection::each_sample(const Visitor<store::CpuSample>& visit) const {
  whole.each_sample([&](const store::CpuSample& sample) {
    if (events.has(whole.threads.at(sample.thread).pid, sample.time, sample.time)) visit(sample);
  });
}

bool HostSelection::has_thread(Id id) const {
  const store::HostThread& thread = whole.threads.at(id);
  return events.has(thread.pid, thread.start, thread.end.value_or(INT64_MAX));
}

std::string HostSelection::place_of(const store::ThreadSpan& wait) const {
  const Id stack = wait.python_stack != 0 ? wait.python_stack : wait.stack;
  const auto [known, added] = places_.try_emplace(stack);
  if (added) known->second = describe(statistics::place_of(whole, stack));
  return known->second;
}

Place place_of(const store::Host& host, Id stack) {
  std::vector<store::Frame> frames = host.stack(stack);
  std::erase_if(frames, [](const store::Frame& frame) { return frame.module.empty(); });
  if (frames.empty()) return {};
  const auto own = std::ranges::find_if(
      frames, [](const store::Frame& frame) { return store::is_users_own(frame) && !is_interpreter(frame); });
  if (own == frames.end() || own == frames.begin()) return {frames.front()};
  const auto callee = std::find_if(std::reverse_iterator(own), frames.rend(), is_public);
  return {*own, name_of(callee != frames.rend() ? *callee : own[-1])};
}

std::string describe(const Place& place) {
  const store::Frame& frame = place.frame;
  if (frame.module.empty()) return "";
  std::string text = name_of(frame);
  if (!frame.file.empty()) text += " at " + std::filesystem::path(frame.file).filename().string();
  if (frame.line != 0) text += ":" + std::to_string(frame.line);
  return place.callee.empty() ? text : text + ", in " + place.callee;
}

std::string name_of(const store::Frame& frame) {
  return !frame.function.empty()         ? frame.function
         : frame.module.starts_with('[') ? frame.module
                                         : "[" + frame.module + "]";
}

}  // namespace kprof::statistics
