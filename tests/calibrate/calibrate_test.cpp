#include <cuda.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "collect/calibrate/calibration.h"
#include "model/analysis/fit.h"

namespace kprof::calibrate {
namespace {

namespace fs = std::filesystem;
using analysis::fit_line;
using analysis::fit_sizes;
using analysis::fit_steps;
using analysis::Line;
using analysis::SizeFit;
using analysis::Timing;
using testing::HasSubstr;

double between(double low, double high) {
  constexpr int kSteps = 100000;
  return low + (high - low) * *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, kSteps)) / kSteps;
}

double magnitude(double low, double high) { return low * std::pow(high / low, between(0, 1)); }

// At sizes that rise by factors of 2 to 8, each time off by up to `noise` of itself.
std::vector<Timing> on_line(const Line& line, double size, int count, double noise) {
  std::vector<Timing> timings;
  for (int i = 0; i < count; ++i, size *= between(2, 8))
    timings.push_back({size, line.time_at(size) * between(1 - noise, 1 + noise)});
  return timings;
}

TEST(FitLine, FindsAnExactLineAtAnyScale) {
  EXPECT_TRUE(rc::check([] {
    const double size = magnitude(1, 1e9);
    const double per_unit = magnitude(1e-6, 1e6);
    const Line line{per_unit * size * magnitude(1e-2, 1e2), per_unit};
    const int sizes = static_cast<int>(between(2, 10));
    const Line found = fit_line(on_line(line, size, sizes, 0.0)).value();
    RC_ASSERT(std::abs(found.fixed / line.fixed - 1) < 1e-8);
    RC_ASSERT(std::abs(found.per_unit / line.per_unit - 1) < 1e-8);
  }));
}

TEST(FitLine, NoNearbyLineHasSmallerSquares) {
  EXPECT_TRUE(rc::check([] {
    const auto timings = on_line({magnitude(1e2, 1e5), magnitude(1e-4, 1)}, 1e5, 6, 0.5);
    const auto squares = [&](const Line& line) {
      double sum = 0;
      for (const Timing& timing : timings) sum += line.miss(timing) * line.miss(timing);
      return sum;
    };
    const Line best = fit_line(timings).value();
    const Line other{best.fixed * between(0.99, 1.01), best.per_unit * between(0.99, 1.01)};
    RC_ASSERT(squares(best) <= squares(other) * (1 + 1e-12));
  }));
}

TEST(FitLine, NeedsTwoSizesAndPositiveTimes) {
  using Timings = std::vector<Timing>;
  for (const Timings& timings : {Timings{}, Timings{{1, 2}}, Timings{{0.1, 2}, {0.1, 3}, {0.1, 7}},
                                 Timings{{1, 0}, {2, 3}}, Timings{{1, NAN}, {2, 3}}}) {
    EXPECT_FALSE(fit_line(timings).has_value()) << timings.size();
  }
}

TEST(FitSteps, FindsTheStepDespiteLaunchCostAndInterruptions) {
  EXPECT_TRUE(rc::check([] {
    const Line truth{between(2e3, 5e4), magnitude(10, 1e6)};
    int calls = 0;
    double spent = 0;
    const auto found = fit_steps([&](unsigned steps) {
      const double time = truth.time_at(steps) * between(1, 1.002) + (calls++ % 4 == 0 ? 2e6 : 0);
      spent += time;
      return time;
    });
    RC_ASSERT(std::abs(found.value().per_unit / truth.per_unit - 1) < 0.005);
    RC_ASSERT(spent < 2e8);
  }));
}

TEST(FitSteps, RefusesTimingsThatAreNoLine) {
  EXPECT_FALSE(fit_steps([](unsigned) { return 5e3; }).has_value());
  EXPECT_FALSE(fit_steps([](unsigned steps) { return 1.0 * steps * steps; }).has_value());
  EXPECT_FALSE(fit_steps([](unsigned steps) { return 3e6 + 100.0 * steps; }).has_value());
  // Another program takes the GPU for 2 ms after every 2 ms.
  EXPECT_FALSE(
      fit_steps([](unsigned steps) { return 1e3 * steps + 2e6 * std::floor(steps / 2e3); }).has_value());
}

std::vector<Timing> launches_at(std::initializer_list<double> megabytes,
                                double (*nanoseconds)(double bytes)) {
  std::vector<Timing> launches;
  for (const double size : megabytes) launches.push_back({1e6 * size, nanoseconds(1e6 * size)});
  return launches;
}

double streaming(double bytes) { return 2500 + bytes / 3000; }

TEST(FitSizes, SplitsTheTimeWhateverTheOrderAndTheRepeats) {
  EXPECT_TRUE(rc::check([] {
    const Line truth{between(1e3, 1e4), magnitude(3e-4, 1e-3)};
    std::vector<Timing> launches;
    for (const Timing& size : on_line(truth, 1e6, 8, 0)) {
      for (int repeat = static_cast<int>(between(1, 30)); repeat > 0; --repeat) {
        const auto place = static_cast<std::ptrdiff_t>(between(0, static_cast<double>(launches.size())));
        launches.insert(launches.begin() + place,
                        {size.size + between(0, 2e4), size.time * between(0.99, 1.01)});
      }
    }
    const SizeFit fit = fit_sizes(launches).value();
    RC_ASSERT(fit.launches == launches.size());
    RC_ASSERT(fit.sizes == 8U);
    RC_ASSERT(std::abs(fit.line.per_unit / truth.per_unit - 1) < 0.03);
    RC_ASSERT(std::abs(fit.line.fixed / truth.fixed - 1) < 0.05);
  }));
}

TEST(FitSizes, IsSilentUnlessALineDescribesTheLaunches) {
  const auto fits = [](const std::vector<Timing>& launches) { return fit_sizes(launches).has_value(); };
  EXPECT_TRUE(fits(launches_at({1, 10, 100}, streaming)));
  EXPECT_FALSE(fits({}));
  EXPECT_FALSE(fits(launches_at({1, 1.1, 100, 101}, streaming))) << "two sizes";
  EXPECT_FALSE(fits(launches_at({0.001, 0.03, 100}, streaming))) << "two sizes and noise";
  EXPECT_FALSE(fits(launches_at({100, 200, 300}, streaming))) << "too narrow";
  EXPECT_FALSE(fits(launches_at({0.2, 1, 4}, streaming))) << "the bytes hardly matter";
  EXPECT_FALSE(fits(launches_at({10, 20, 40, 80}, [](double bytes) { return std::pow(bytes, 1.5) / 1e6; })))
      << "a matrix product";
  EXPECT_FALSE(fits(launches_at({1, 10, 100}, [](double bytes) { return std::sqrt(bytes); })));
  auto varied = launches_at({1, 1, 1, 10, 10, 10, 100, 100, 100}, streaming);
  varied[0].time *= 2;
  varied[3].time *= 2;
  EXPECT_FALSE(fits(varied)) << "the time depends on something else too";
}

class CalibrationFile : public testing::Test {
 protected:
  CalibrationFile() {
    std::string name = fs::temp_directory_path() / "calibrate-test-XXXXXX";
    folder = mkdtemp(name.data());
    file = folder / "gpu.json";
    setenv("XDG_CACHE_HOME", folder.c_str(), 1);
    device.attributes.resize(CU_DEVICE_ATTRIBUTE_MAX, 1);
    text =
        to_json({gpu_of(device, kDriver), {{"dram_bandwidth", 3.125e12}, {"fp16_rate", 0, "no such unit"}}});
  }
  ~CalibrationFile() override { fs::remove_all(folder); }

  wire::Device load(const std::string& path, int driver = kDriver) const {
    wire::Device copy = device;
    apply_calibration(path, driver, copy);
    return copy;
  }

  wire::Device load_text(const std::string& content, int driver = kDriver) const {
    std::ofstream(file) << content;
    return load(file, driver);
  }

  std::string with(const std::string& old_text, const std::string& new_text) const {
    return std::string(text).replace(text.find(old_text), old_text.size(), new_text);
  }

  static std::string why(const wire::Device& loaded) {
    EXPECT_TRUE(loaded.roofs.empty());
    return loaded.ignored_calibration;
  }

  static constexpr int kDriver = 13000;
  fs::path folder;
  std::string file;
  wire::Device device{.name = "Imagined H100", .identity = "0123abcd"};
  std::string text;
};

TEST_F(CalibrationFile, ReadsWhatWasWrittenHoweverItWasSaved) {
  std::string windows = "\xEF\xBB\xBF\r\n";
  for (const char letter : text) windows += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
  for (const std::string& content : {text, windows, with("\"figures\"", R"("later": [1], "figures")")}) {
    const wire::Device loaded = load_text(content);
    EXPECT_EQ(loaded.ignored_calibration, "");
    ASSERT_EQ(loaded.roofs.size(), 2U);
    EXPECT_EQ(loaded.roofs[0].value, 3.125e12);
    EXPECT_EQ(loaded.roofs[1].why_absent, "no such unit");
  }
}

TEST_F(CalibrationFile, EachGpuHasItsOwnInTheCache) {
  EXPECT_EQ(why(load("")), "");
  const fs::path cached = cached_path(gpu_of(device, kDriver));
  EXPECT_EQ(cached, folder / "kprof/calibration-0123abcd.json");
  fs::create_directories(cached.parent_path());
  std::ofstream(cached) << text;
  EXPECT_EQ(load("").roofs.size(), 2U);
  EXPECT_THAT(why(load("", 13010)), HasSubstr(cached.string()));
  device.identity = "ffff";
  EXPECT_EQ(why(load("")), "");
  device.identity = "../0123abcd";
  EXPECT_EQ(cached_path(gpu_of(device, kDriver)), "");
}

TEST_F(CalibrationFile, AnUnusableOneIsNamedWithTheCause) {
  EXPECT_THAT(why(load(file)), testing::AllOf(HasSubstr(file), HasSubstr("No such file")));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(why(load(folder / "pipe")), HasSubstr("not a regular file"));
  EXPECT_THAT(why(load_text(text, 13010)), HasSubstr("stale: driver_version was 13000 and is now 13010"));
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {with("0123abcd", "0123abce"), "another GPU (Imagined H100)"},
           {with("\"ecc\": 1", "\"ecc\": 0"), "stale: ecc"},
           {with("\"version\": 1", "\"version\": 2"), "another version"},
           {with("3125", "-3125"), "dram_bandwidth is not a positive number"},
           {with("3125000000000.0", "1e999"), "damaged"},
           {with("\"uuid\"", "\"id\""), "a field is missing"},
           {"", "stops being JSON"},
           {R"({"format": "kprof-report"})", "not a calibration"},
           {std::string(30000, '[') + std::string(30000, ']'), "not a calibration"},
           {text + std::string(70000, ' '), "larger than 64 KiB"}}) {
    EXPECT_THAT(why(load_text(content)), HasSubstr(cause));
  }
}

TEST_F(CalibrationFile, DamageGivesSoundFiguresOrAReason) {
  EXPECT_TRUE(rc::check([&](char letter, bool cut) {
    std::string damaged = text;
    const auto place = static_cast<std::size_t>(between(0, static_cast<double>(text.size())));
    damaged[place] = letter;
    const wire::Device loaded = load_text(cut ? text.substr(0, place) : damaged);
    RC_ASSERT(loaded.roofs.empty() != loaded.ignored_calibration.empty());
    for (const wire::Roof& roof : loaded.roofs) RC_ASSERT((roof.value > 0) == roof.why_absent.empty());
  }));
}

}  // namespace
}  // namespace kprof::calibrate
