#include "report/statistics/call_tree.h"

#include <algorithm>

namespace kprof::statistics {

CallTree::CallTree(const HostSelection& host, Language language) {
  std::map<std::pair<std::string_view, Id>, Nanoseconds> times;
  host.each_sample([&](const store::CpuSample& sample) {
    if (sample.is_python == (language == Language::python))
      times[{host.whole.threads.at(sample.thread).name, sample.stack}] += sample.cpu_ns;
  });
  std::unordered_map<Id, const Function*> innermost;
  for (const auto& [key, time] : times) {
    Path& path = paths_.emplace_back(Path{{}, time});
    for (Id stack = key.second; stack != 0; stack = host.whole.caller_of(stack)) {
      const Function*& function = innermost[stack];
      if (function == nullptr) {
        const store::Frame frame = host.whole.frame(stack);
        function = &*functions_.insert({name_of(frame), frame.module}).first;
      }
      path.functions.push_back(function);
    }
    path.functions.push_back(
        &*functions_.insert({std::string(key.first.empty() ? "[unnamed]" : key.first)}).first);
    std::ranges::reverse(path.functions);
    total += time;
  }
}

std::vector<CallTree::Node> CallTree::grow(bool from_innermost, double least_share) const {
  struct Branch {
    Node node;
    std::vector<const Path*> paths;  // that go on
  };
  std::vector<Branch> to_visit{{{-1}, {}}};  // the next one last
  for (const Path& path : paths_) to_visit.front().paths.push_back(&path);
  std::vector<Node> nodes;
  while (!to_visit.empty()) {
    const Branch parent = std::move(to_visit.back());
    to_visit.pop_back();
    if (parent.node.depth >= 0) nodes.push_back(parent.node);
    const std::int64_t depth = parent.node.depth + 1;
    std::map<const Function*, Branch> children;
    for (const Path* path : parent.paths) {
      const std::int64_t last = std::ssize(path->functions) - 1;
      const Function* function = path->functions[from_innermost ? last - depth : depth];
      Branch& child = children.try_emplace(function, Branch{{depth, function, 0, 0}}).first->second;
      child.node.total += path->time;
      if (depth == last - (from_innermost ? 1 : 0)) {
        child.node.own += path->time;
      } else {
        child.paths.push_back(path);
      }
    }
    const auto first = std::ssize(to_visit);
    for (auto& [function, child] : children) {
      if (static_cast<double>(child.node.total) >= least_share * static_cast<double>(total))
        to_visit.push_back(std::move(child));
    }
    std::sort(to_visit.begin() + first, to_visit.end(), [](const Branch& left, const Branch& right) {
      return std::tie(left.node.total, *right.node.function) <
             std::tie(right.node.total, *left.node.function);
    });
  }
  return nodes;
}

std::vector<CallTree::Node> CallTree::top_down(double least_share) const { return grow(false, least_share); }

std::vector<CallTree::Node> CallTree::bottom_up(double least_share) const { return grow(true, least_share); }

}  // namespace kprof::statistics
