#include <ostream>

#include "report/render/escape.h"
#include "report/render/trace_formats.h"

namespace kprof::render {

void write_folded(const statistics::Selection& events, statistics::Language language, std::ostream& out) {
  const statistics::CallTree tree(statistics::HostSelection(events), language);
  std::vector<std::string> path;
  for (const statistics::CallTree::Node& node : tree.top_down(0)) {
    std::string name = printable(node.function->name);
    if (language == statistics::Language::python && !node.function->module.empty())
      name += " (" + printable(node.function->module) + ")";
    std::ranges::replace(name, ';', ':');
    path.resize(node.depth);
    path.push_back(std::move(name));
    if (const std::int64_t microseconds = (node.own + 500) / 1000; microseconds > 0)
      out << joined(path, ";") << ' ' << microseconds << '\n';
  }
}

}  // namespace kprof::render
