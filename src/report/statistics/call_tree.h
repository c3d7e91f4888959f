#pragma once

#include "report/statistics/host_selection.h"

namespace kprof::statistics {

enum class Language { native, python };

// The CPU time of one language's samples, by their stacks of functions.
class CallTree {
 public:
  struct Function {
    std::string name;
    std::string module;  // in Python, its file
    auto operator<=>(const Function&) const = default;
  };
  struct Node {
    std::int64_t depth;
    const Function* function;
    Nanoseconds total;
    Nanoseconds own;  // of the stacks that end here
  };

  CallTree(const HostSelection& host, Language language);

  // Each node is followed by its children, the longest first. Those under `least_share` of all are left out.
  // The roots of the first are the threads' names; those of the second the innermost functions.
  std::vector<Node> top_down(double least_share) const;
  std::vector<Node> bottom_up(double least_share) const;

  Nanoseconds total = 0;

 private:
  struct Path {
    std::vector<const Function*> functions;  // the thread's name, then from the outermost
    Nanoseconds time;
  };

  std::vector<Node> grow(bool from_innermost, double least_share) const;

  std::set<Function> functions_;
  std::vector<Path> paths_;
};

}  // namespace kprof::statistics
