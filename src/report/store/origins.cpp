#include "report/store/origins.h"

#include <algorithm>
#include <cctype>

#include "common/base/text.h"

namespace kprof::store {
namespace {

constexpr int kDeepestScope = 1024;

void require(bool holds) {
  if (!holds) throw DatabaseError("a row refers to one that is missing");
}

template <class Row>
const Row& row_of(const std::vector<Row>& rows, Id id) {
  require(id >= 0 && id < std::ssize(rows));
  return rows[id];
}

bool is_installed(const std::string& file) {
  const auto is_in = [&](const char* part) { return contains(file, part); };
  // What the user typed at a prompt has such a name too.
  const bool is_typed =
      file == "<stdin>" || file.starts_with("<ipython-input") || file.starts_with("<python-input");
  return (file.starts_with('<') && !is_typed) ||
         std::ranges::any_of(std::array{"/site-packages/", "/dist-packages/", "/lib/python3.",
                                        "/lib64/python3.", "/torchinductor_", "/usr/include/",
                                        "/include/cccl/", "/include/crt/", "/cuda_runtime"},
                             is_in);
}

}  // namespace

std::string describe(const Frame& frame) {
  const std::string place = fmt::format("{}+{:#x}", frame.module, frame.offset);
  const std::string function = frame.function.empty() ? place : frame.function;
  if (!frame.file.empty()) return function + " at " + frame.file + ":" + std::to_string(frame.line);
  return frame.function.empty() ? place : function + " in " + frame.module;
}

bool is_glue(const Frame& frame) {
  const std::string& name = frame.function;
  const bool is_api = name.starts_with("cuda") && name.size() > 4 && std::isupper(name[4] & 0x7f) != 0;
  return is_api || name.starts_with("__cuda") || name.starts_with("cudaError ") ||
         name.find("__device_stub_") != std::string::npos;
}

bool is_users_own(const Frame& frame) {
  const auto is_in = [&](const char* library) { return frame.module.starts_with(library); };
  if (is_glue(frame) || frame.function.starts_with("std::") ||
      frame.function.starts_with("libcudart_static_") ||
      std::ranges::any_of(std::array{"libkprof-", "libcuda.", "libcupti.", "ld-linux", "["}, is_in)) {
    return false;
  }
  return frame.file.empty() ? !frame.function.empty() && !is_in("lib") : !is_installed(frame.file);
}

Origins::Origins(const Report& report) : database_(report.database()) {
  database_.each_row("SELECT id, text FROM names ORDER BY id", [&](Columns& row) {
    require(row.integer() == std::ssize(names_));
    names_.push_back(row.text());
  });
  std::vector<int> depths{0};
  database_.each_row("SELECT id, parent, domain, name, start_end, torch_operator FROM scopes ORDER BY id",
                     [&](Columns& row) {
                       require(row.integer() == std::ssize(scopes_));
                       Scope read;
                       row.into(read.parent, read.domain, read.name, read.start_end, read.torch_operator);
                       depths.push_back(row_of(depths, read.parent) + 1);
                       if (depths.back() > kDeepestScope) throw DatabaseError("its ranges nest too deeply");
                       scopes_.push_back(read);
                     });
}

const std::string& Origins::name(Id id) const { return row_of(names_, id); }

const Scope& Origins::scope(Id id) const { return row_of(scopes_, id); }

names::Ranges Origins::ranges(Id id) const {
  names::Ranges open;
  for (; id != 0; id = scope(id).parent) {
    open.push_back({name(scope(id).domain), name(scope(id).name), scope(id).start_end});
  }
  std::ranges::reverse(open);
  return open;
}

Id Origins::innermost_pushed(Id id) const {
  // The operators that kprof itself follows have a domain, unlike those of emit_nvtx.
  const auto is_pushed = [](const Scope& open) {
    return !open.start_end && (!open.torch_operator || open.domain == 0);
  };
  while (id != 0 && !is_pushed(scope(id))) id = scope(id).parent;
  return scope(id).name;
}

std::vector<Frame> Origins::stack(Id id) const {
  std::vector<Frame> frames;
  const auto add = [&](Columns& row) {
    Frame& frame = frames.emplace_back();
    row.into(frame.function, frame.file, frame.line, frame.module, frame.offset);
  };
  database_.each_row(
      "SELECT function, file, line, module, address FROM stack_frames JOIN frames ON frames.id = frame "
      "WHERE stack = ? ORDER BY position",
      add, id);
  return frames;
}

std::vector<std::string> Origins::stack_lines(Id id) const { return mapped(stack(id), describe); }

Origin Origins::of_launch(Id launch) const {
  Origin origin;
  database_.each_row(
      "SELECT scope, stack FROM launch_origins WHERE launch = ?",
      [&](Columns& row) { row.into(origin.scope, origin.stack); }, launch);
  return origin;
}

bool Origins::has_torch_operators() const { return std::ranges::any_of(scopes_, &Scope::torch_operator); }

}  // namespace kprof::store
