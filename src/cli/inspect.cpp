#include <filesystem>
#include <ostream>

#include "api/launch.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "collect/capture/describe.h"
#include "common/base/units.h"
#include "report/render/words.h"

namespace kprof::cli {
namespace {

using capture::Values;

constexpr std::uint64_t kValuesShown = 16;

constexpr const char* kUsage = R"(Shows what a captured launch was given, and what it wrote. It needs no GPU.

  kprof inspect softmax.kcap
  kprof inspect softmax.kcap --arg 1 --as f16 --slice 0:32
  kprof inspect softmax.kcap --npy arrays

Usage: kprof inspect FILE.kcap [options]
)";

std::uint64_t index_of(const std::string& option, const std::string& text) {
  if (const auto index = parse_count(text)) return *index;
  throw bad_value(option, text, "Give a number from 0.");
}

std::pair<std::uint64_t, std::uint64_t> slice_of(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto bound = [](const std::string& part, std::uint64_t open) {
    return part.empty() ? open : parse_count(part);
  };
  const auto first = bound(text.substr(0, colon), 0);
  const auto end = colon != std::string::npos ? bound(text.substr(colon + 1), UINT64_MAX) : std::nullopt;
  if (first && end && *first <= *end) return {*first, *end};
  throw bad_value("slice", text, "Give FIRST:END in elements, the end not included: 0:16, 100: or :8");
}

void save_arrays(const store::CaptureFile& file, const std::vector<Values>& chosen, const std::string& folder,
                 std::ostream& list) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw store::CannotWrite(folder, error.message());
  for (const Values& values : chosen) {
    for (const bool after : {false, true}) {
      const std::string path = folder + "/" + values.name + (after ? "_after.npy" : "_before.npy");
      Destination(path).write([&](std::ostream& out) { capture::write_npy(file, values, after, out); });
      list << render::printable(path) << ": " << values.end - values.first << ' ' << values.type->name
           << (values.is_type_assumed ? " (assumed; see --as)\n" : "\n");
    }
  }
}

class Inspect : public Command {
 public:
  Inspect() : Command(kUsage, Operands::anywhere) {
    group("Values");
    option("--arg", "N", "Print what this argument points to, before and after; from 0",
           [this](auto& text) { request_.argument = index_of("arg", text); });
    option("--buffer", "N", "The same for a whole buffer",
           [this](auto& text) { request_.buffer = index_of("buffer", text); });
    option("--as", "TYPE", "f16, bf16, f32, f64, i8 to i64 or u8 to u64",
           [this](auto& text) { request_.type = &capture::element_type(text); });
    option("--slice", "FIRST:END", "Which elements (default 0:16, and all for --npy)",
           [this](auto& text) { std::tie(request_.first, request_.end) = slice_of(text); });
    group("Output");
    option("--npy", "DIR", folder_, "Write the values there, for NumPy");
    flag("--json", json_, "Write the overview as JSON");
  }

  int run() override {
    const bool of_values = request_.argument || request_.buffer || !folder_.empty() || has("slice");
    if (of_values && json_) throw UserError("--json writes only the overview", "For values, use --npy DIR.");
    if (folder_.empty() && !has("slice")) request_.end = kValuesShown;
    const store::CaptureFile file(find_capture("inspect", operands_));
    const std::vector<Values> chosen = of_values ? api::inspect(file, request_) : std::vector<Values>();
    print([&](std::ostream& out) {
      if (!of_values) {
        (json_ ? capture::write_overview_json : capture::write_overview)(file, request_.type, out);
      } else if (chosen.empty() && request_.argument) {
        out << "arg" << *request_.argument << ": " << capture::describe_argument(file, *request_.argument)
            << '\n';
      } else if (!folder_.empty()) {
        save_arrays(file, chosen, folder_, out);
      } else {
        for (const Values& values : chosen) capture::write_values(file, values, out);
      }
    });
    return 0;
  }

 private:
  api::InspectRequest request_;
  std::string folder_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace kprof::cli
