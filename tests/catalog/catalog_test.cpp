#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "catalog/table_folder.h"
#include "model/catalog/chips.h"
#include "model/catalog/table_files.h"

namespace kprof::catalog {
namespace {

using test::built_in;
using test::refusal;
using test::TableFolder;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

double compute(const std::string& text, const std::vector<double>& inputs) {
  return Formula(Expression::scan(text))(inputs);
}

std::string mistake(const std::string& yaml) {
  return refusal([&] { TableFolder(yaml).load(); });
}

std::string with_formula(const std::string& formula) {
  return "metrics:\n  mine:\n    formula: " + formula + "\n";
}

RC_GTEST_PROP(Formula, AgreesWithArithmetic, (std::int32_t a, std::int32_t b, std::int16_t c)) {
  RC_PRE(c != 0);
  const double x = a, y = b, z = c;
  RC_ASSERT(compute("x__a.sum - 2 * y / z + max(x__a.sum, 1e-3)", {x, y, z}) ==
            x - 2 * y / z + std::max(x, 1e-3));
  RC_ASSERT(compute("x >= y && y != 0 ? ceil(x / z) : -floor (y / z)", {x, y, z}) ==
            (x >= y && y != 0 ? std::ceil(x / z) : -std::floor(y / z)));
}

RC_GTEST_PROP(Formula, CompilesOrSaysWhyNot, ()) {
  const auto piece = rc::gen::element<std::string>("a", "b.c", "1", ".5", "2e", "+", "-", "*", "(", ")", ",",
                                                   "?", ":", "=", "<", "max(", " ", "\"", "&", "!");
  std::string text;
  for (const std::string& part : *rc::gen::scale(0.1, rc::gen::container<std::vector<std::string>>(piece)))
    text += part;
  try {
    const Expression expression = Expression::scan(text);
    const std::vector<double> ones(expression.inputs.size(), 1);
    const Formula formula(expression);
    RC_ASSERT(std::to_string(formula(ones)) == std::to_string(formula(ones)));
  } catch (const std::invalid_argument& error) {
    RC_ASSERT(*error.what() != '\0');
  }
}

TEST(Formula, TakesNamesOfAnyLength) { EXPECT_EQ(compute(std::string(300, 'n') + " * 32e9", {2}), 64e9); }

TEST(Selection, DefaultsToThreeSections) {
  EXPECT_THAT(built_in().section_ids({}), ElementsAre("speed-of-light", "launch", "occupancy"));
  EXPECT_THAT(built_in().section_ids({.metrics = {"duration"}}), ElementsAre());
}

TEST(Selection, TakesNcusNamesInAnyCaseOnceEach) {
  EXPECT_THAT(
      built_in().section_ids({.sections = {"OCCUPANCY", "speedoflight", "Occupancy", "WarpStateStats"}}),
      ElementsAre("speed-of-light", "occupancy", "stalls"));
  EXPECT_THAT(built_in().section_ids({.sections = {"MemoryWorkloadAnalysis"}}),
              ElementsAre("memory-caches", "memory-framebuffer"));
  EXPECT_EQ(built_in().section_ids({.sections = {"regex:^memory-"}}).size(), 7U);
  EXPECT_EQ(built_in().section_ids({.sets = {"Full"}}).size(), built_in().tables().sections.size());
}

TEST(Selection, RefusesMistakesWithASuggestion) {
  const auto why = [](const Request& request) { return refusal([&] { built_in().section_ids(request); }); };
  EXPECT_THAT(why({.sections = {"ocupancy"}}),
              AllOf(HasSubstr("'ocupancy'"), HasSubstr("Did you mean occupancy")));
  EXPECT_THAT(why({.sets = {"ful"}}), HasSubstr("Did you mean full"));
  EXPECT_THAT(why({.metrics = {"regex:a)(b"}}), HasSubstr("not a regular expression"));
  EXPECT_THAT(why({.sections = {"regex:(.*)*(.*)*(.*)*@"}}), HasSubstr("no section matches"));
  EXPECT_THAT(why({.sections = {"\x1b[2J"}}), HasSubstr("'?[2J'"));
}

TEST(Selection, FiltersMeasuredMetrics) {
  EXPECT_TRUE(built_in().selects_metric("gld_efficiency", "global_load_efficiency"));
  EXPECT_TRUE(built_in().selects_metric("dram__bytes", "dram__bytes.sum"));
  EXPECT_TRUE(
      built_in().selects_metric("sm__throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"));
  EXPECT_TRUE(built_in().selects_metric("regex:bytes.*m$", "dram__bytes.sum"));
  EXPECT_FALSE(built_in().selects_metric("regex:^bytes", "dram__bytes.sum"));
  EXPECT_FALSE(built_in().selects_metric("dram__bytes", "dram__bytes_read.sum"));
  EXPECT_FALSE(built_in().selects_metric("dram__bytes.sum", "dram__bytes.sum.per_second"));
}

TEST(Chips, HaveManyNames) {
  const Tables& tables = built_in().tables();
  for (const char* name :
       {"GH100", "gh100", "sm_90", "SM_90a", "9.0", "h100", "NVIDIA H100 80GB HBM3", "H100-SXM5"}) {
    EXPECT_EQ(chip_named(tables, name, {}), "GH100") << name;
  }
  EXPECT_EQ(chip_named(tables, "sm_100", {}), "GB100");
  EXPECT_EQ(chip_named(tables, "gx999", {"GX999"}), "GX999");
  for (const Chip& chip : tables.chips) {
    for (const std::string& product : chip.products)
      EXPECT_EQ(chip_named(tables, product, {}), chip.name) << product;
  }
  EXPECT_THAT(refusal([&] { chip_named(tables, "sm_20", {}); }), HasSubstr("older"));
  EXPECT_THAT(refusal([&] { chip_named(tables, "sm_200", {}); }), HasSubstr("newer than the chips"));
  EXPECT_THAT(refusal([&] { chip_named(tables, "GH10O", {}); }), HasSubstr("Did you mean GH100"));
}

TEST(BuiltInTables, PassTheChecksThatUsersFilesGet) {
  std::vector<TableFile> files = built_in_files();
  for (TableFile& file : files) file.built_in = false;
  Tables tables;
  add_folder(tables, files);
  link(tables);
  for (const auto& [name, metric] : tables.metrics) {
    EXPECT_TRUE(metric.description.ends_with('.')) << name;
    EXPECT_NE(metric.label, name);
  }
}

TEST(Folder, AddsAndReplacesEntries) {
  const TableFolder folder(
      "sections:\n  occupancy: {rows: [mine]}\nsets:\n  basic: {sections: [occupancy]}\n");
  folder.write("more.YML", with_formula("2 * duration"));
  folder.write(".mine.yaml", "an editor's leftovers: [");
  const Catalog catalog = folder.load();
  EXPECT_THAT(catalog.section_ids({}), ElementsAre("occupancy"));
  EXPECT_EQ(catalog.tables().find_section("occupancy")->entries.at(0).metric, "mine");
}

TEST(Folder, ReadsFilesAsPeopleSaveThem) {
  const std::string plain =
      "\r\n---\r\nMetrics:\r\n\r\n  Mine:  \r\n    Unit: ns\r\n    FORMULA: 2 * Duration\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  const std::string pasted = "\r---\rmetrics:\r\r  mine:\r    unit:\xc2\xa0ns\r    formula: 2 * duration\r";
  for (const std::string& text : {plain, pasted, "\xef\xbb\xbf" + plain, utf16, plain + "---\r\n"}) {
    const Catalog catalog = TableFolder(text).load();
    const Metric& metric = catalog.tables().metrics.at("mine");
    EXPECT_EQ(metric.unit, "ns");
    EXPECT_THAT(metric.recipe.expression.inputs, ElementsAre("duration"));
    EXPECT_EQ(metric.recipe.origin.line, 7);
  }
}

TEST(Folder, MistakesNameFileLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {with_formula("2 * duraton"), "3: unknown metric 'duraton'\nDid you mean duration"},
      {with_formula("(duration"), "3: cannot read the formula '(duration': a parenthesis is missing"},
      {with_formula("duration 2"), "3: cannot read the formula 'duration 2': an operator is missing"},
      {with_formula("duration = 2"), "3: cannot read the formula 'duration = 2': a formula cannot assign"},
      {with_formula("0,5 * duration"), "3: cannot read the formula '0,5 * duration': a comma"},
      {with_formula("rnd()"), "3: cannot read the formula 'rnd()': 'rnd' is none of"},
      {with_formula(""), "3: cannot read the formula '': it is empty"},
      {with_formula("[1]"), "3: 'formula' takes text"},
      {with_formula("mine + 1"), "3: the formula is cyclic: mine -> mine"},
      {with_formula("1") + "    lable: x\n", "4: unknown key 'lable'\nDid you mean label"},
      {with_formula("1") + "    label: # SMs\n", "4: the label is empty"},
      {with_formula("1") + "    sum: [duration]\n", "2: 'mine' needs exactly one of"},
      {with_formula("1") + "    integer: 7\n", "4: 'integer' takes true or false"},
      {with_formula("1") + "  mine: {formula: 2}\n", "4: 'mine' appears twice"},
      {with_formula("1") + "---\nsets: {}\n", "5: not valid YAML: a table file holds one document"},
      {"metrics:\n  a__b: {formula: 1}\n", "2: 'a__b' is not a valid name"},
      {"metrics:\n  duration: {formula: 1 / fp32_rate}\n",
       "2: the formula is cyclic: duration -> fp32_rate -> duration"},
      {"metrics:\n\tmine: 1\n", "2: "},
      {"sections:\n  mine: {title: x}\n", "2: 'mine' lacks the key 'rows'"},
      {"sections:\n  mine:\n    rows:\n      - duration\n      - nothing\n", "5: unknown metric 'nothing'"},
      {"sections:\n  mine:\n    rows: [ipc]\n    optional: [waves]\n", "4: 'waves' is not a row"},
      {"sets:\n  mine:\n    sections: [lanch]\n", "3: unknown section 'lanch'"},
      {"generations:\n  X:\n    chips:\n      GX1: {compute_capability: 13}\n",
       "4: '13' is not a compute capability"},
      {"generations:\n  X:\n    differences:\n      - chips: [GX1]\n", "4: unknown chip 'GX1'"},
      {"generations:\n  X:\n    differences:\n      - chips: [GH100]\n        metrics:\n          waves: "
       "{formula: last_wave_fill}\n",
       "6: the formula is cyclic: waves -> last_wave_fill -> waves"},
      {", metrics", "1: not valid YAML: a comma"},
      {"- a list\n", "1: 'the file' takes entries"},
  };
  for (const auto& [yaml, message] : cases) {
    EXPECT_THAT(mistake(yaml), AllOf(HasSubstr("/mine.yaml:"), HasSubstr(message))) << yaml;
  }
}

TEST(Folder, DefinesANameOnce) {
  const TableFolder folder(with_formula("1"));
  folder.write("other.yaml", with_formula("2"));
  EXPECT_THAT(refusal([&] { folder.load(); }), AllOf(HasSubstr("other.yaml:2"), HasSubstr("mine.yaml:2")));
}

TEST(Folder, MustExist) {
  EXPECT_THAT(refusal([] { Catalog::load({"/no/such/folder"}); }),
              HasSubstr("cannot read '/no/such/folder'"));
}

TEST(Folder, IsRefusedPastTheLimits) {
  std::string chain = "metrics:\n  m0: {formula: 1}\n";
  for (int i = 1; i < 5000; ++i)
    chain += "  m" + std::to_string(i) + ": {formula: m" + std::to_string(i - 1) + "}\n";
  EXPECT_THAT(mistake(chain), HasSubstr("more than 64 deep"));
  EXPECT_THAT(mistake(with_formula(std::string(5000, '1'))), HasSubstr("longer than 4000"));
  EXPECT_THAT(mistake(std::string(100000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(mistake(std::string(5 << 20, '#')), HasSubstr("4 MiB"));
  EXPECT_THAT(mistake("sections:\n  mine:\n    rows: &loop [{ipc: *loop}]\n"), HasSubstr("more than 8 deep"));
  std::string rows = "&r0 [ipc]";
  for (int depth = 1; depth < 8; ++depth) {
    rows = "&r" + std::to_string(depth) + " [{ipc: " + rows + "}";
    for (int copy = 0; copy < 20; ++copy) rows += ", {ipc: *r" + std::to_string(depth - 1) + "}";
    rows += "]";
  }
  EXPECT_THAT(mistake("sections:\n  mine:\n    rows: " + rows), HasSubstr("aliases repeat too much"));
}

RC_GTEST_PROP(Folder, ADamagedFileLoadsOrIsRefusedWithItsName, ()) {
  static const std::vector<TableFile> files = built_in_files();
  std::string text = files[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, files.size()))].text;
  for (int edit = 0; edit < 3; ++edit) {
    text[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()))] =
        *rc::gen::elementOf(std::string(",:-[]{}&*\t\n\"% x\xff"));
  }
  const std::string message = mistake(text);
  RC_ASSERT(message == "nothing was refused" || message.find(".yaml:") != std::string::npos);
}

TEST(Docs, ExamplesOfTablesLoad) {
  std::ifstream page(KPROF_SOURCE_DIR "/docs/tables.md");
  std::string yaml;
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    if (inside && line != "```") yaml += line + "\n";
    if (line.starts_with("```")) inside = line == "```yaml";
  }
  const Catalog catalog = TableFolder(yaml).load();
  EXPECT_THAT(catalog.section_ids({.sections = {"traffic"}, .sets = {"memory"}}),
              AllOf(Contains("traffic"), Contains("memory-global")));
  EXPECT_GT(catalog.tables().differences_of("GX200").size(), catalog.tables().differences_of("GB202").size());
}

}  // namespace
}  // namespace kprof::catalog
