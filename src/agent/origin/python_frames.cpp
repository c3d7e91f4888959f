#include "agent/origin/python_frames.h"

#include <dlfcn.h>
#include <utf8.h>

#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "agent/origin/field.h"
#include "common/base/python_layout.h"

namespace kprof::agent {
namespace {

using namespace python;

constexpr std::size_t kMostFrames = 128;
constexpr std::size_t kTellingBytes = 24;
constexpr long kLongestText = 4096;

constexpr int kTypeName = 24;
constexpr int kTypeSize = 32;
// torch.nn.Module.__call__
constexpr std::string_view kModuleCall = "_wrapped_call_impl";

template <class Pointer>
Pointer symbol(const char* name) {
  return reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
}

// None of these functions allocates or counts references, given what they are given here.
struct Interpreter {
  const Layout& layout;
  const char* code_type = symbol<const char*>("PyCode_Type");
  int (*is_running)() = symbol<int (*)()>("Py_IsInitialized");
  const char* (*this_thread)() = symbol<const char* (*)()>("PyGILState_GetThisThreadState");
  int (*line_at)(const char*, int) = symbol<int (*)(const char*, int)>("PyCode_Addr2Line");
  const char* (*ascii)(const char*) = symbol<const char* (*)(const char*)>("PyUnicode_AsUTF8");
  long (*length)(const char*) = symbol<long (*)(const char*)>("PyUnicode_GetLength");
  char32_t (*character)(const char*, long) = symbol<char32_t (*)(const char*, long)>("PyUnicode_ReadChar");

  // Empty unless the text is ASCII.
  std::string_view view_of(const char* text) const {
    if ((field<unsigned>(text, kTextState) & kCompactAscii) != kCompactAscii) return {};
    return {ascii(text), field<std::size_t>(text, kTextLength)};
  }

  // Of the end of a file's name, which is what differs between a notebook's cells.
  std::size_t hash_of(const char* text) const {
    const std::string_view plain = view_of(text);
    if (plain.empty()) return std::hash<std::string>()(text_of(text));
    return std::hash<std::string_view>()(plain.substr(plain.size() - std::min(plain.size(), kTellingBytes)));
  }

  const char* module_of(const char* frame, const char* code) const {
    const char* function = field(code, layout.file + 8);
    if (field<std::size_t>(function, kTextLength) != kModuleCall.size() || view_of(function) != kModuleCall)
      return nullptr;
    const char* self = field(frame, layout.locals);
    return self != nullptr ? field(field(self, kObjectType), kTypeName) : nullptr;
  }

  std::string text_of(const char* text) const {
    std::string bytes;
    for (long index = 0; index < std::min(length(text), kLongestText); ++index) {
      const char32_t point = character(text, index);
      const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
      utf8::unchecked::append(is_surrogate ? 0xfffd : point, std::back_inserter(bytes));
    }
    return bytes;
  }

  int offset_in(const char* frame, const char* code) const {
    if (&layout == kLayouts.data()) return 2 * field<int>(frame, layout.instruction);
    return static_cast<int>(field(frame, layout.instruction) - (code + field<long>(code_type, kTypeSize)));
  }
};

std::optional<Interpreter> find_interpreter() {
  const auto get_version = symbol<const char* (*)()>("Py_GetVersion");
  // Builds without a GIL, or that trace references, lay their objects out differently.
  if (get_version == nullptr || symbol<void*>("_Py_DecRefShared") != nullptr ||
      symbol<void*>("_Py_ForgetReference") != nullptr) {
    return std::nullopt;
  }
  for (const Layout& layout : kLayouts) {
    if (std::string_view(get_version()).starts_with(layout.version)) return Interpreter{layout};
  }
  return std::nullopt;
}

const std::optional<Interpreter>& interpreter() {
  static const std::optional<Interpreter> found = find_interpreter();
  return found;
}

}  // namespace

std::uint64_t PythonFrame::fingerprint() const {
  const Interpreter& python = *interpreter();
  const std::array<std::uint64_t, 5> parts{
      reinterpret_cast<std::uint64_t>(code), static_cast<std::uint64_t>(offset),
      field<std::uint64_t>(code, python.layout.file + 8), python.hash_of(field(code, python.layout.file)),
      module != nullptr ? std::hash<std::string_view>()(module) : 0};
  std::uint64_t mixed = 0;
  for (const std::uint64_t part : parts) mixed = (std::rotl(mixed, 29) ^ part) * 0x9e3779b97f4a7c15;
  return mixed;
}

wire::Frame PythonFrame::describe() const {
  const Interpreter& python = *interpreter();
  const std::string file = python.text_of(field(code, python.layout.file));
  const auto line = static_cast<std::uint32_t>(std::max(python.line_at(code, offset), 0));
  const std::string function = module != nullptr ? std::string(wire::kModulePrefix) + module
                                                 : python.text_of(field(code, python.layout.file + 8));
  return {file, line, function, file, line};
}

bool has_python() { return interpreter().has_value(); }

std::vector<PythonFrame> python_frames() {
  std::vector<PythonFrame> frames;
  if (!has_python()) return frames;
  const Interpreter& python = *interpreter();
  const Layout& layout = python.layout;
  const char* thread = python.is_running() != 0 ? python.this_thread() : nullptr;
  const char* frame = thread != nullptr ? field(thread, layout.thread_to_frame) : nullptr;
  if (frame != nullptr && layout.then_to_frame >= 0) frame = field(frame, layout.then_to_frame);
  if (frame != nullptr) frames.reserve(kMostFrames / 4);
  for (; frame != nullptr && frames.size() < kMostFrames; frame = field(frame, layout.previous)) {
    if (layout.owner >= 0 && frame[layout.owner] == kOwnedByC) continue;
    const char* code = field(frame, layout.code);
    if (field(code, kObjectType) == python.code_type)
      frames.push_back({code, python.offset_in(frame, code), python.module_of(frame, code)});
  }
  return frames;
}

}  // namespace kprof::agent
