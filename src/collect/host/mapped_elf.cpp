#include "collect/host/mapped_elf.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <utility>

#include "common/base/unique_fd.h"

namespace kprof::host {
namespace {

// Every process has the same one.
Elf* open_vdso() {
  auto* image = reinterpret_cast<Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return nullptr;
  static std::string copy(reinterpret_cast<char*>(image),
                          image->e_shoff + std::size_t{image->e_shnum} * image->e_shentsize);
  return elf_memory(copy.data(), copy.size());
}

}  // namespace

FileStamp stamp_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return {};
  return {static_cast<std::int64_t>(file.st_ino), file.st_size,
          file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec};
}

MappedElf::MappedElf(std::string path, std::optional<FileStamp> wanted)
    : path_(std::move(path)), stamp_(stamp_of(path_)) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (wanted && wanted != stamp_) return;
  if (path_ == "[vdso]") {
    elf_.reset(open_vdso());
  } else if (const UniqueFd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); file) {
    elf_.reset(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr));
    elf_cntl(elf_.get(), ELF_C_FDDONE);
  }
}

Elf* MappedElf::intact() const {
  if (!elf_) return nullptr;
  // One that was deleted or replaced lives on in the mapping.
  const FileStamp present = stamp_of(path_);
  return present == stamp_ || present[0] != stamp_[0] ? elf_.get() : nullptr;
}

}  // namespace kprof::host
