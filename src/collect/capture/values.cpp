#include "collect/capture/values.h"

#include <ostream>

namespace kprof::capture {

void Values::each(
    const store::CaptureFile& file,
    const std::function<void(std::uint64_t, const std::uint8_t*, const std::uint8_t*)>& visit) const {
  const wire::Buffer& within = file.capture.buffers.at(buffer);
  const std::uint64_t base = within.address + offset;
  // An element may lie across two parts of the file.
  wire::Bytes before;
  wire::Bytes after;
  std::uint64_t index = first;
  if (first >= end) return;
  file.read(within, base + (first * type->size), base + (end * type->size),
            [&](std::uint64_t /*address*/, Bytes old, Bytes now) {
              before.insert(before.end(), old.begin(), old.end());
              after.insert(after.end(), now.begin(), now.end());
              const std::size_t whole = before.size() / type->size * type->size;
              for (std::size_t at = 0; at < whole; at += type->size) visit(index++, &before[at], &after[at]);
              before.erase(before.begin(), before.begin() + static_cast<std::ptrdiff_t>(whole));
              after.erase(after.begin(), after.begin() + static_cast<std::ptrdiff_t>(whole));
            });
}

void write_npy(const store::CaptureFile& file, const Values& values, bool after, std::ostream& out) {
  constexpr std::size_t kHeaderBytes = 118;  // with the ten before it, a multiple of 64
  std::string header = std::string("{'descr': '") + values.type->numpy +
                       "', 'fortran_order': False, 'shape': (" + std::to_string(values.end - values.first) +
                       ",), }";
  header.resize(kHeaderBytes - 1, ' ');
  out << "\x93NUMPY\x01" << '\0' << static_cast<char>(kHeaderBytes) << '\0' << header << '\n';
  // A bf16 is the upper half of the f32 with its value.
  const std::string padding(values.type->name == std::string_view("bf16") ? 2 : 0, '\0');
  values.each(file, [&](std::uint64_t /*index*/, const std::uint8_t* old, const std::uint8_t* now) {
    out << padding << std::string_view(reinterpret_cast<const char*>(after ? now : old), values.type->size);
  });
}

}  // namespace kprof::capture
