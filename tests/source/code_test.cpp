// Reading real cubins of every generation, and tracing stalls through them.

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <fstream>
#include <regex>
#include <set>

#include "model/source/cubin.h"
#include "model/source/disassembler.h"
#include "model/source/files.h"
#include "model/source/listing.h"
#include "model/source/stall_causes.h"

namespace kprof::source {
namespace {

using testing::Contains;
using testing::ElementsAre;

std::vector<std::uint8_t> cubin_for(int architecture) {
  const std::string bytes =
      read_file(KPROF_BUILD_DIR "/tests/source/shapes" + std::to_string(architecture) + ".cubin")
          .value_or("");
  return {bytes.begin(), bytes.end()};
}

std::uint32_t marked(const std::string& mark) {
  std::ifstream file(KPROF_SOURCE_DIR "/tests/source/shapes.cu");
  std::uint32_t number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.ends_with("// " + mark)) return number;
  }
  throw std::invalid_argument(mark);
}

class Code : public testing::TestWithParam<int> {
 protected:
  FunctionCode function(const std::string& name) const { return read_code(elf, lines, name, GetParam()); }

  static std::set<std::uint32_t> lines_of(const FunctionCode& code, Kind kind) {
    std::set<std::uint32_t> found;
    for (std::size_t index = 0; index < code.operations.size(); ++index) {
      if (code.operations[index].kind == kind) found.insert(code.places[index].line);
    }
    return found;
  }

  std::vector<std::uint8_t> image = cubin_for(GetParam());
  Elf elf{image};
  LineTable lines = read_line_table(elf);
};

INSTANTIATE_TEST_SUITE_P(Architectures, Code, testing::Values(75, 80, 90, 100, 120));

TEST_P(Code, InstructionsFromTheToolkitsHeadersBelongToTheLineThatCalls) {
  const FunctionCode code = function("load_and_use");
  EXPECT_THAT(lines_of(code, Kind::global), ElementsAre(marked("load"), marked("store")));
  for (const LineTable::Place place : code.places) {
    if (place.line != 0) {
      EXPECT_THAT(lines.files.at(place.file).path, testing::EndsWith("tests/source/shapes.cu"));
    }
  }
}

TEST_P(Code, KindsAreOnTheirLines) {
  const FunctionCode code = function("every_kind");
  EXPECT_THAT(lines_of(code, Kind::local), Contains(marked("local")));
  EXPECT_THAT(lines_of(code, Kind::shared), Contains(marked("shared")));
  EXPECT_THAT(lines_of(code, Kind::atomic), ElementsAre(marked("atomic")));
  EXPECT_THAT(lines_of(code, Kind::fp64), ElementsAre(marked("fp64")));
}

TEST_P(Code, TheSlowPathOfADivisionBelongsToItsLine) {
  const FunctionCode code = function("divide");
  const auto call = std::ranges::find(code.operations, Kind::call, &Operation::kind);
  ASSERT_NE(call, code.operations.end());
  EXPECT_EQ(code.places.at(call->target.value_or(0) + 8).line, marked("division"));
}

TEST_P(Code, AWaitForMemoryIsCausedByTheLoad) {
  const FunctionCode code = function("load_and_use");
  std::size_t use = 0;
  while (code.places.at(use).line != marked("use") || code.operations[use].awaits == 0) ++use;
  Activities activities;
  activities[use].stalls["long_scoreboard"].waiting = 100;
  trace_stalls(code.operations, activities);
  ASSERT_EQ(activities.size(), 2U);
  const auto& [cause, activity] = *activities.begin();
  EXPECT_EQ(code.places[cause].line, marked("load"));
  EXPECT_EQ(activity.stalls.at("long_scoreboard").caused, 100U);
  EXPECT_EQ(activities[use].stalls["long_scoreboard"].caused, 0U);
}

TEST_P(Code, DecodingAgreesWithNvdisasm) {
  const FunctionCode code = function("every_kind");
  const Disassembly disassembly = disassemble(code.bytes, GetParam());
  if (disassembly.problem.starts_with("cannot run")) GTEST_SKIP() << disassembly.problem;
  ASSERT_EQ(disassembly.problem, "");
  const std::map<Kind, std::regex> mnemonics = {{Kind::global, std::regex(R"(\b(LDG|STG)\b)")},
                                                {Kind::local, std::regex(R"(\b(LDL|STL)\b)")},
                                                {Kind::shared, std::regex(R"(\b(LDS|STS)\b)")},
                                                {Kind::atomic, std::regex(R"(\b(REDG?|ATOMG)\b)")},
                                                {Kind::fp64, std::regex(R"(\bDMUL\b)")}};
  const std::regex load(R"(\bLDG(STS)?\b)");
  const std::regex branch(R"(\bBRA\b.*0x([0-9a-f]+))");
  for (std::size_t index = 0; index < code.operations.size(); ++index) {
    const std::string& text = disassembly.texts[index];
    for (const auto& [kind, mnemonic] : mnemonics) {
      EXPECT_EQ(code.operations[index].kind == kind, std::regex_search(text, mnemonic)) << text;
    }
    EXPECT_EQ(code.operations[index].loads_global, std::regex_search(text, load)) << text;
    std::optional<std::size_t> target;
    if (std::smatch match; std::regex_search(text, match, branch)) {
      target = std::stoul(match[1], nullptr, 16) / kInstructionBytes;
    }
    EXPECT_EQ(code.operations[index].target, target) << text;
  }
}

RC_GTEST_PROP(DamagedCubin, IsReadOrRefused, ()) {
  static const std::vector<std::uint8_t> intact = cubin_for(90);
  const Elf64_Shdr table = *Elf(intact).find(*rc::gen::element(".debug_line", ".rela.debug_line", ".symtab"));
  std::vector<std::uint8_t> image = intact;
  for (int damage = *rc::gen::inRange(1, 9); damage > 0; --damage) {
    const auto offset = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, table.sh_size));
    image[table.sh_offset + offset] = *rc::gen::resize(100, rc::gen::arbitrary<std::uint8_t>());
  }
  try {
    const Elf elf(image);
    const LineTable lines = read_line_table(elf);
    for (const LineTable::Place place : read_code(elf, lines, "divide", 90).places) {
      RC_ASSERT(place.line == 0 || place.file < lines.files.size());
    }
  } catch (const Fault&) {
    RC_SUCCEED("refused");
  }
}

RC_GTEST_PROP(Tracing, KeepsEverySample, ()) {
  static const std::vector<std::uint8_t> image = cubin_for(90);
  static const auto code = read_code(Elf(image), {}, "every_kind", 90).operations;
  Activities activities;
  for (int entry = *rc::gen::inRange(1, 60); entry > 0; --entry) {
    store::Activity& activity =
        activities[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, code.size()))];
    activity.stalls[*rc::gen::element("long_scoreboard", "short_scoreboard", "barrier", "selected")]
        .waiting += *rc::gen::arbitrary<std::uint32_t>();
    activity.executions.warps = activity.executions.threads = *rc::gen::arbitrary<std::uint32_t>();
  }
  trace_stalls(code, activities);
  store::Activity sum;
  for (const auto& [index, activity] : activities) add(sum, activity);
  for (const auto& [reason, samples] : sum.stalls) RC_ASSERT(samples.caused == samples.waiting);
}

}  // namespace
}  // namespace kprof::source
