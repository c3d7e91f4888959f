#pragma once

// What `kprof calibrate` measured, and its file.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/wire/records.h"

namespace kprof::calibrate {

struct Gpu {
  std::string name;
  std::string uuid;
  // A calibration is stale once one of these has changed.
  std::map<std::string, std::int64_t> settings;
};

Gpu gpu_of(const wire::Device& device, int driver_version);

struct Calibration {
  Gpu gpu;
  std::vector<wire::Roof> roofs;
};

std::string to_json(const Calibration& calibration);

// Where this GPU's calibration is kept, in the user's cache. Empty if the user has none.
std::string cached_path(const Gpu& gpu);

// Gives the device the roofs in the file, or else says in its `ignored_calibration` why not. An empty path
// means the cached file, which need not exist.
void apply_calibration(const std::string& path, int driver_version, wire::Device& device);

}  // namespace kprof::calibrate
