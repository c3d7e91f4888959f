#pragma once

#include <cstdint>
#include <string>

#include "common/wire/records.h"

namespace kprof::agent {

// Empty if it cannot be read.
std::string read_proc_file(const std::string& path);

// Without the versions.
wire::Hello describe_process();

// The start of the page that holds this address.
void* page_of(std::uint64_t address);

// Whether the process has any memory at this address.
bool is_mapped(std::uint64_t address);

// What /proc/self/maps says of an address.
struct HostMapping {
  bool writable = false;
  bool shared = false;  // other processes may map it too
};
HostMapping host_mapping_at(std::uint64_t address);

}  // namespace kprof::agent
