#include "report/store/database.h"

#include <sqlite3.h>

#include "common/base/scope_exit.h"
#include "common/base/text.h"
#include "report/store/overflow.h"

namespace kprof::store {
namespace {

constexpr int kLockWaitMs = 10000;

int bind(sqlite3_stmt* statement, int index, const Field& field) {
  if (const auto* integer = std::get_if<std::int64_t>(&field)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* real = std::get_if<double>(&field)) return sqlite3_bind_double(statement, index, *real);
  if (const auto* text = std::get_if<std::string_view>(&field)) {
    const std::string valid = valid_utf8(*text);
    return sqlite3_bind_text64(statement, index, valid.data(), valid.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&field)) {
    return sqlite3_bind_blob64(statement, index, blob->data(), blob->size(), SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

Field Columns::field() {
  const int column = next_++;
  switch (sqlite3_column_type(statement_, column)) {
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_column_int64(statement_, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement_, column);
    case SQLITE_TEXT: {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
      return std::string_view(text, sqlite3_column_bytes(statement_, column));
    }
    case SQLITE_BLOB: {
      const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
      return Blob(bytes, sqlite3_column_bytes(statement_, column));
    }
    default:
      return nullptr;
  }
}

std::int64_t Columns::integer() { return sqlite3_column_int64(statement_, next_++); }

std::string Columns::text() {
  const Field value = field();
  const auto* text = std::get_if<std::string_view>(&value);
  return std::string(text != nullptr ? *text : "");
}

Blob Columns::blob() {
  const Field value = field();
  return std::holds_alternative<Blob>(value) ? std::get<Blob>(value) : Blob();
}

Database::Database(const std::string& path)
    : overflow_(std::make_unique<Overflow>()), connection_(nullptr, sqlite3_close_v2) {
  // SQLite gives names such as ":memory:" and "file:x" a meaning of its own.
  const std::string plain = path.empty() || path.starts_with('/') ? path : "./" + path;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(plain.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                     overflow_->name());
  connection_.reset(connection);
  check(status);
  sqlite3_busy_timeout(connection, kLockWaitMs);
  // A report may come from anyone, and its views are for other programs.
  for (const int feature :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER}) {
    check(sqlite3_db_config(connection, feature, 0, nullptr));
  }
}

Database::Database(Database&& other) noexcept = default;
Database::~Database() = default;

void Database::run_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::try_commit(int wait_ms) {
  sqlite3_busy_timeout(connection_.get(), wait_ms);
  const int status = sqlite3_exec(connection_.get(), "COMMIT", nullptr, nullptr, nullptr);
  if (status != SQLITE_BUSY) check(status);
  sqlite3_busy_timeout(connection_.get(), 0);
  return status == SQLITE_OK;
}

void Database::commit(int wait_ms) {
  if (try_commit(wait_ms)) return;
  stop_saving("another program keeps it open");
  run("COMMIT");
}

const std::string& Database::why_unsaved() const { return overflow_->reason(); }

void Database::stop_saving(const std::string& why) { overflow_->leave_disk(why); }

void Database::copy_to(Database& target) {
  sqlite3_backup* backup = sqlite3_backup_init(target.connection_.get(), "main", connection_.get(), "main");
  if (backup == nullptr) target.check(SQLITE_ERROR);
  sqlite3_backup_step(backup, -1);
  target.check(sqlite3_backup_finish(backup));
}

void Database::step_all(std::string_view sql, std::span<const Field> arguments, const RowHandler& handler) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) {
    sqlite3_stmt* prepared = nullptr;
    check(
        sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
    known = statements_.try_emplace(std::string(sql), prepared, sqlite3_finalize).first;
  }
  sqlite3_stmt* statement = known->second.get();
  const ScopeExit reset([statement] { sqlite3_reset(statement); });
  int index = 0;
  for (const Field& argument : arguments) check(bind(statement, ++index, argument));
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    Columns columns(statement);
    if (handler) handler(columns);
  }
  if (status != SQLITE_DONE) check(status);
}

void Database::check(int status) const {
  if (status != SQLITE_OK) throw DatabaseError(sqlite3_errmsg(connection_.get()));
}

}  // namespace kprof::store
