#pragma once

#include "report/statistics/selection.h"
#include "report/store/host.h"

namespace kprof::statistics {

// The host's events in the selected processes and time. The selection must outlive it.
class HostSelection {
 public:
  template <class Row>
  using Visitor = store::Trace::Visitor<Row>;

  explicit HostSelection(const Selection& selected) : events(selected), whole(selected.trace) {}

  // Cut to the selected time.
  void each_span(const Visitor<store::ThreadSpan>& visit) const;
  void each_sample(const Visitor<store::CpuSample>& visit) const;
  bool has_thread(Id thread) const;

  // Of Python's stack if the wait has one; see place_of.
  std::string place_of(const store::ThreadSpan& wait) const;

  const Selection& events;
  const store::Host whole;

 private:
  mutable std::unordered_map<Id, std::string> places_;
};

// Where in the user's code a stack is.
struct Place {
  store::Frame frame;  // the innermost of the user's own, or else of all
  std::string callee;  // the library's function that it has called; may be empty
};

Place place_of(const store::Host& host, Id stack);
// "main at train.py:12, in DataLoader.__next__"
std::string describe(const Place& place);
// Its function, or "[libcuda.so.1]" where that is unknown.
std::string name_of(const store::Frame& frame);

}  // namespace kprof::statistics
