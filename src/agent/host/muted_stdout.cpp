#include "agent/host/muted_stdout.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <ranges>
#include <system_error>

#include "agent/host/imports.h"
#include "agent/host/process.h"
#include "common/base/error.h"

namespace kprof::agent {
namespace {

// Never closed, since a thread may still be printing to it. It has no descriptor for the application to
// close.
std::FILE** discarding_stream() {
  static std::FILE* stream =
      fopencookie(nullptr, "w", {.write = [](void* /*cookie*/, const char* /*text*/, size_t size) {
                    return static_cast<ssize_t>(size);
                  }});
  if (stream == nullptr) throw Fault("there is no memory for a stream");
  return &stream;
}

bool protect_page_of(void** word, int protection) {
  return mprotect(page_of(reinterpret_cast<std::uintptr_t>(word)), 1, protection) == 0;
}

}  // namespace

MutedStdout::MutedStdout(std::string_view library) {
  void* const replacement = static_cast<void*>(discarding_stream());
  for (void** import : imports_of_variable(library, "stdout")) {
    // The page stays writable meanwhile, so that restoring cannot fail.
    const bool read_only = !host_mapping_at(reinterpret_cast<std::uintptr_t>(import)).writable;
    if (read_only && !protect_page_of(import, PROT_READ | PROT_WRITE)) {
      const std::string cause = std::generic_category().message(errno);
      restore();
      throw Fault(std::string(library) + "'s link to stdout cannot be changed: " + cause);
    }
    redirected_.push_back({import, std::atomic_ref(*import).exchange(replacement), read_only});
  }
  if (redirected_.empty()) throw Fault(std::string(library) + " has no link to stdout that kprof can find");
}

void MutedStdout::restore() {
  // Backwards: of two imports in one page, the first made it writable.
  for (const Redirected& entry : std::views::reverse(redirected_)) {
    std::atomic_ref(*entry.import).store(entry.original);
    if (entry.was_read_only) protect_page_of(entry.import, PROT_READ);
  }
}

}  // namespace kprof::agent
