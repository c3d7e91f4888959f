#include "api/machine.h"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "collect/calibrate/measure.h"
#include "collect/ingest/explanations.h"

namespace kprof::api {
namespace {

std::string prepare_cache(const calibrate::Gpu& gpu) {
  const std::string path = calibrate::cached_path(gpu);
  constexpr const char* kWayOut =
      "Set XDG_CACHE_HOME to a folder that you can write to, or name a file with -o.";
  if (path.empty()) throw UserError("there is no cache folder to save the calibration in", kWayOut);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw UserError("cannot create " + folder.string() + ": " + error.message(), kWayOut);
  return path;
}

}  // namespace

CalibrateResult calibrate(const CalibrateRequest& request) {
  if (const Machine machine = probe_driver(); machine.state != Machine::State::ready)
    return {collect::explain(machine)};
  const bool cached = request.file.empty();
  store::PendingFile file(cached ? prepare_cache(calibrate::find_gpu(request.device)) : request.file,
                          cached || request.overwrite);
  CalibrateResult result{std::nullopt, calibrate::measure(request.device), file.final_path()};
  try {
    std::ofstream out(file.path());
    out << calibrate::to_json(result.calibration);
    if (out.close(); !out) throw store::CannotWrite(result.file, std::strerror(errno));
    file.publish();
  } catch (const store::CannotWrite& failure) {
    result.unsaved = failure;
  }
  return result;
}

}  // namespace kprof::api
