#include "collect/capture/rerun.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "collect/capture/stage.h"
#include "common/base/command.h"

namespace kprof::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, relative, absolute)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rerun, capture, cubin, grid, block, type, tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputCheck, differences, tolerated)

namespace {

using Json = nlohmann::json;

// Each new process has its libraries at other addresses.
constexpr int kMostAttempts = 8;

// As CBOR, which takes names that are not UTF-8.
Json load(const std::string& path) { return Json::from_cbor(std::ifstream(path, std::ios::binary)); }

void save(const Json& json, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  Json::to_cbor(json, file);
  if (!file.flush()) {
    throw UserError("cannot write " + path + ": " + std::strerror(errno),
                    "Set TMPDIR to a folder with room left.");
  }
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace

std::vector<std::string> rerun_command(const Rerun& order, const std::string& exchange) {
  save({{"order", order}}, exchange);
  return {own_path(), kRerunWord, exchange};
}

int rerun(const std::string& path) {
  Json exchange = load(path);
  try {
    const auto order = exchange.at("order").get<Rerun>();
    const store::CaptureFile file(order.capture);
    const Addresses addresses(file.capture.buffers);
    if (!addresses.are_clear() && exchange.value("attempts", 1) < kMostAttempts) {
      exchange["attempts"] = exchange.value("attempts", 1) + 1;
      save(exchange, path);
      execv(own_path().c_str(), c_strings({own_path(), kRerunWord, path}).data());
    }
    exchange["outcome"] = run_on_gpu(file, addresses, order);
  } catch (const UserError& error) {
    exchange["error"] = {error.what(), error.way_out()};
  } catch (const Fault& fault) {
    exchange["error"] = {fault.what(), "Check that the GPU is usable, and has memory to spare."};
  }
  save(exchange, path);
  return exchange.contains("error") ? 1 : 0;
}

OutputCheck read_output_check(const std::string& exchange) {
  const Json json = load(exchange);
  if (json.contains("error")) throw UserError(json["error"][0], json["error"][1]);
  if (!json.contains("outcome"))
    throw UserError("the replay was ended before it had finished", "Run it again.");
  return json["outcome"];
}

}  // namespace kprof::capture
