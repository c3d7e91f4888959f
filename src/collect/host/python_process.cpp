#include "collect/host/python_process.h"

#include <utf8.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "collect/host/python_lines.h"
#include "collect/host/remote_memory.h"

namespace kprof::host {
namespace {

constexpr std::size_t kMostFrames = 256;
constexpr int kMostThreads = 4096;
constexpr std::size_t kMostCodes = 100'000;
constexpr std::size_t kLongestText = 1024;
constexpr std::size_t kLongestLineTable = 1 << 20;
constexpr std::size_t kFrameBytes = 104;
constexpr std::size_t kCodeBytes = 184;

// Where glibc keeps a thread's id. Python's own copy is missing in 3.10, and may be stale after a fork.
#ifdef __x86_64__
constexpr int kIdInPthread = 0x2d0;
#else
constexpr int kIdInPthread = 0xd0;
#endif

std::uint64_t word_at(pid_t process, std::uint64_t address) { return RemoteBytes(process, address, 8).at(0); }

// Each version is known by a symbol that it added, since a copy may be called just "python".
const python::Layout* layout_of(Binary& binary) {
  const std::string name = std::filesystem::path(binary.path).filename();
  if (!name.starts_with("python") && !name.starts_with("libpython")) return nullptr;
  const auto has = [&](const char* symbol) { return binary.address_of_export(symbol).has_value(); };
  // 3.14, and a build with no GIL.
  if (has("PyConfig_Get") || has("_Py_DecRefShared")) return nullptr;
  const std::array<const char*, python::kLayouts.size()> added{"Py_NewRef", "Py_Version", "PyFrame_GetVar",
                                                               "PyLong_AsInt"};
  const auto count = std::ranges::count_if(added, has);
  return count > 0 ? &python::kLayouts.at(count - 1) : nullptr;
}

}  // namespace

std::optional<PythonProcess> PythonProcess::in(Binary& binary, std::uint64_t address, std::uint64_t offset) {
  const python::Layout* layout = layout_of(binary);
  if (layout == nullptr) return std::nullopt;
  const auto linked = binary.address_of_offset(offset);
  const auto runtime = binary.address_of_export("_PyRuntime");
  const auto code_type = binary.address_of_export("PyCode_Type");
  if (!linked || !runtime || !code_type) return std::nullopt;
  return PythonProcess(*layout, *runtime + address - *linked, *code_type + address - *linked);
}

pid_t PythonProcess::owner_of(pid_t process, std::uint64_t thread_state) const {
  return RemoteBytes(process, word_at(process, thread_state + layout_->pthread) + kIdInPthread, 4)
      .at<pid_t>(0);
}

void PythonProcess::list_threads(pid_t process) {
  threads_.clear();
  const std::uint64_t interpreter = word_at(process, runtime_ + layout_->runtime_to_interpreter);
  std::uint64_t state = word_at(process, interpreter + layout_->interpreter_to_thread);
  for (int count = 0; state != 0 && count < kMostThreads; ++count) {
    // A thread that is being started has its parent's id, and comes first.
    threads_[owner_of(process, state)] = state;
    state = word_at(process, state + python::kNextThread);
  }
}

PythonStack PythonProcess::stack_of(pid_t process, pid_t thread, std::uint64_t round) {
  const auto read = [&] {
    const auto known = threads_.find(thread);
    const bool is_own = known != threads_.end() && owner_of(process, known->second) == thread;
    return is_own ? stack_at(process, known->second) : PythonStack();
  };
  PythonStack stack = read();
  if (!stack.frames.empty() || std::exchange(listed_in_, round) == round) return stack;
  list_threads(process);
  return read();
}

PythonStack PythonProcess::stack_at(pid_t process, std::uint64_t thread_state) {
  const python::Layout& layout = *layout_;
  const bool is_310 = layout_ == python::kLayouts.data();
  std::uint64_t next = word_at(process, thread_state + layout.thread_to_frame);
  if (layout.then_to_frame >= 0) next = word_at(process, next + layout.then_to_frame);
  // The frames are read first and at once, since only they change.
  std::vector<std::pair<std::uint64_t, std::int64_t>> places;
  for (std::size_t count = 0; next != 0 && count < kMostFrames; ++count) {
    const RemoteBytes frame(process, next, kFrameBytes);
    if (frame.bytes.empty()) return {};
    next = frame.at(layout.previous);
    if (layout.owner >= 0 && frame.at<char>(layout.owner) == python::kOwnedByC) continue;
    const std::uint64_t code = frame.at(layout.code);
    const auto offset = static_cast<std::int64_t>(frame.at(layout.instruction) - code - layout.instructions);
    places.emplace_back(code, is_310 ? frame.at<int>(layout.instruction) : offset / 2);
  }
  PythonStack stack{.is_whole = next == 0};
  for (const auto& [address, instruction] : places) {
    std::shared_ptr<const PythonCode> code = code_at(process, address);
    if (!code) return {};
    const int line = (is_310 ? line_in_310 : line_since_311)(code->line_table, code->first_line, instruction);
    stack.frames.push_back({std::move(code), line});
  }
  return stack;
}

std::shared_ptr<const PythonCode> PythonProcess::code_at(pid_t process, std::uint64_t address) {
  const RemoteBytes object(process, address, kCodeBytes);
  if (object.at(python::kObjectType) != code_type_) return nullptr;
  const std::array<std::uint64_t, 4> fields{object.at(layout_->qualified_name), object.at(layout_->file),
                                            object.at<std::uint32_t>(layout_->first_line),
                                            object.at(layout_->line_table)};
  if (codes_.size() == kMostCodes) codes_.clear();
  Known& known = codes_[address];
  if (known.fields == fields) return known.code;
  const auto [function, file, first_line, table] = fields;
  const std::size_t size = std::min(word_at(process, table + python::kTextLength), kLongestLineTable);
  known = {fields, std::make_shared<const PythonCode>(PythonCode{
                       text_at(process, function), text_at(process, file), static_cast<int>(first_line),
                       RemoteBytes(process, table + python::kBytesData, size).bytes})};
  return known.code;
}

std::string PythonProcess::text_at(pid_t process, std::uint64_t address) const {
  const RemoteBytes head(process, address, layout_->ascii_text);
  const auto state = head.at<unsigned>(python::kTextState);
  const bool is_ascii = (state & python::kCompactAscii) == python::kCompactAscii;
  const std::size_t width = state >> 2 & 7;
  const RemoteBytes data(process, address + (is_ascii ? layout_->ascii_text : layout_->other_text),
                         std::min(head.at(python::kTextLength), kLongestText) * width);
  std::string text;
  for (std::size_t at = 0; at < data.bytes.size(); at += width) {
    const char32_t point = width == 1   ? data.bytes[at]
                           : width == 2 ? data.at<std::uint16_t>(at)
                                        : data.at<std::uint32_t>(at);
    utf8::unchecked::append(point, std::back_inserter(text));
  }
  return text;
}

}  // namespace kprof::host
