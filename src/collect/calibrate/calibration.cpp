#include "collect/calibrate/calibration.h"

#include <cuda.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "model/analysis/roofs.h"

namespace kprof::calibrate {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kFormat = "kprof-calibration";
constexpr int kVersion = 1;
constexpr std::uintmax_t kLargestFileBytes = 64 << 10;

// what() completes "The file was ignored because ...".
class Unusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Json read_json(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Unusable("it cannot be read (" + error.message() + ")");
  if (!fs::is_regular_file(status)) throw Unusable("it is not a regular file");
  if (fs::file_size(path, error) > kLargestFileBytes)
    throw Unusable("it is larger than 64 KiB, which no calibration is");
  std::ifstream file(path);
  if (!file) throw Unusable(std::string("it cannot be read (") + std::strerror(errno) + ")");
  return Json::parse(file);
}

void require_same_gpu(const Json& saved, const Gpu& gpu) {
  if (saved.at("uuid").get<std::string>() != gpu.uuid)
    throw Unusable("it was made on another GPU (" + saved.at("name").get<std::string>() + ")");
  for (const auto& [name, now] : gpu.settings) {
    if (const auto then = saved.at(name).get<std::int64_t>(); then != now) {
      throw Unusable("it is stale: " + name + " was " + std::to_string(then) + " and is now " +
                     std::to_string(now));
    }
  }
}

wire::Roof read_roof(const std::string& name, const Json& figure) {
  if (figure.at("value").is_null()) {
    wire::Roof absent{name, 0, figure.at("explanation").get<std::string>()};
    if (absent.why_absent.empty()) throw Unusable("it is damaged: " + name + " has no value");
    return absent;
  }
  if (!figure.at("value").is_number() || figure.at("value").get<double>() <= 0)
    throw Unusable("it is damaged: " + name + " is not a positive number");
  return {name, figure.at("value").get<double>()};
}

std::vector<wire::Roof> read_roofs(const std::string& path, const Gpu& gpu) try {
  const Json saved = read_json(path);
  if (!saved.contains("format") || saved.at("format") != kFormat) throw Unusable("it is not a calibration");
  if (saved.at("version").get<int>() != kVersion) throw Unusable("it is from another version of kprof");
  require_same_gpu(saved.at("gpu"), gpu);
  const Json& figures = saved.at("figures");
  std::vector<wire::Roof> roofs;
  for (const analysis::RoofKind& kind : analysis::kRoofs) {
    if (figures.contains(kind.name)) roofs.push_back(read_roof(kind.name, figures.at(kind.name)));
  }
  if (roofs.empty()) throw Unusable("it is damaged: it has no figures");
  return roofs;
} catch (const Json::parse_error& error) {
  throw Unusable("it is damaged: it stops being JSON at byte " + std::to_string(error.byte));
} catch (const Json::exception&) {
  throw Unusable("it is damaged: a field is missing or of the wrong type");
}

}  // namespace

Gpu gpu_of(const wire::Device& device, int driver_version) {
  return {device.name,
          device.identity,
          {{"driver_version", driver_version},
           {"sm_count", device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
           {"sm_clock_khz", device.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)},
           {"memory_clock_khz", device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)},
           {"ecc", device.attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED)}}};
}

std::string to_json(const Calibration& calibration) {
  Json gpu = calibration.gpu.settings;
  gpu["name"] = calibration.gpu.name;
  gpu["uuid"] = calibration.gpu.uuid;
  Json figures = Json::object();
  for (const analysis::RoofKind& kind : analysis::kRoofs) {
    const auto roof = std::ranges::find(calibration.roofs, kind.name, &wire::Roof::name);
    if (roof == calibration.roofs.end()) continue;
    Json& figure = figures[kind.name] = {{"value", roof->value}, {"unit", kind.unit}};
    if (!roof->why_absent.empty()) figure.update({{"value", nullptr}, {"explanation", roof->why_absent}});
  }
  const Json json = {{"format", kFormat}, {"version", kVersion}, {"gpu", gpu}, {"figures", figures}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string cached_path(const Gpu& gpu) {
  if (gpu.uuid.empty() || gpu.uuid.find_first_not_of("0123456789abcdef") != std::string::npos) return "";
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "kprof"}, {"HOME", ".cache/kprof"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/')
      return fs::path(folder) / below / ("calibration-" + gpu.uuid + ".json");
  }
  return "";
}

void apply_calibration(const std::string& path, int driver_version, wire::Device& device) {
  const Gpu gpu = gpu_of(device, driver_version);
  const std::string file = path.empty() ? cached_path(gpu) : path;
  if (std::error_code ignored; path.empty() && !fs::exists(file, ignored)) return;
  try {
    device.roofs = read_roofs(file, gpu);
  } catch (const Unusable& why) {
    device.ignored_calibration = "the calibration " + file + " was ignored for device " +
                                 std::to_string(device.ordinal) + ", because " + why.what();
  }
}

}  // namespace kprof::calibrate
