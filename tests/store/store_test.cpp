#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "report/store/schema.h"
#include "report/store/writer.h"

namespace kprof::store {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Store : public testing::Test {
 protected:
  ~Store() override { std::filesystem::remove(path); }

  void save(const std::string& text) {
    PendingFile file(path, true);
    Writer writer({.command = {text, ""}, .host = text}, &file);
    const Id device = writer.add_device({.process = writer.add_process({.name = text})});
    const Id metric = writer.add_metric({.name = text});
    const Id launch = writer.add_launch({.device = device, .kernel = writer.add_kernel({text})});
    writer.publish();
    writer.set_outcome(launch, {"window"}, {{metric, {0.1 + 0.2, text}}});
    writer.finish({.exit_code = 3});
  }

  std::string path = testing::TempDir() + "store-test-" + std::to_string(getpid()) + ".kprof";
};

TEST_F(Store, TextsAndNumbersComeBackExactly) {
  const std::string text = "'); DROP TABLE run; --\n\u00e9";
  save(text);
  const Report report = Report::open(path);
  EXPECT_THAT(report.run.command, testing::ElementsAre(text, ""));
  EXPECT_EQ(report.run.ending->exit_code, 3);
  const Launch launch = report.launch(0);
  EXPECT_EQ(report.process_of(launch).name, text);
  const Values values = report.values(launch);
  const Value* value = values.find(report.metrics.begin()->first);
  EXPECT_EQ(std::get<double>(value->content), 0.1 + 0.2);
  EXPECT_EQ(value->note, text);
}

TEST_F(Store, WhatIsNotUtf8IsReplaced) {
  for (const char* bytes : {"a\xff", "a\xe2\x82", "a\xc0\x80", "a\xed\xa0\x80"}) {
    save(bytes);
    EXPECT_EQ(Report::open(path).run.host, "a\ufffd");
  }
}

TEST_F(Store, AReaderThatStaysCostsTheFileButNotTheRows) {
  save("saved");
  Database writer(path);
  const Report reader = Report::open(path);
  writer.run_script("BEGIN; UPDATE run SET host = 'unsaved'");
  writer.commit(0);
  EXPECT_THAT(writer.why_unsaved(), HasSubstr("another program"));
  EXPECT_EQ(writer.integer("SELECT count(*) FROM run WHERE host = 'unsaved'"), 1);
  EXPECT_EQ(reader.database().integer("SELECT count(*) FROM run WHERE host = 'saved'"), 1);
}

TEST_F(Store, ALaterStepAddsToAnOlderReportAndKeepsItsRows) {
  save("kept");
  std::vector<const char*> steps(migrations().begin(), migrations().end());
  steps.push_back("CREATE TABLE later AS SELECT host FROM run");
  Database database(path);
  migrate(database, steps);
  migrate(database, steps);
  EXPECT_EQ(database.integer("PRAGMA user_version"), steps.size());
  EXPECT_EQ(database.integer("SELECT count(*) FROM later WHERE host = 'kept'"), 1);
  EXPECT_THAT([&] { Report::open(path); }, ThrowsMessage<UserError>(HasSubstr("reads versions up to")));
}

TEST_F(Store, AUsersOwnTablesDoNoHarmAndMissingRowsAreNamed) {
  save("x");
  Database(path).run_script("CREATE TABLE notes (text); ALTER TABLE launches ADD COLUMN mine");
  EXPECT_EQ(Report::open(path).launch(0).outcome.method, "window");
  Database(path).run_script("DELETE FROM processes");
  EXPECT_THAT([&] { Report::open(path); }, ThrowsMessage<UserError>(HasSubstr("missing")));
  Database(path).run_script("PRAGMA application_id = 0");
  EXPECT_THAT([&] { Report::open(path); }, ThrowsMessage<UserError>(HasSubstr("not a kprof report")));
}

TEST_F(Store, AReaderDelaysACommitButLosesNothing) {
  PendingFile file(path, true);
  Writer writer({}, &file);
  writer.publish();
  {
    const Report reader = Report::open(path);
    writer.add_message({.code = "while_reading"});
    writer.commit();
  }
  writer.commit();
  EXPECT_EQ(Report::open(path).messages.front().code, "while_reading");
}

}  // namespace
}  // namespace kprof::store
