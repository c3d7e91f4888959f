#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kprof::store {

class Overflow;

class DatabaseError : public Fault {
 public:
  using Fault::Fault;
};

// What one column holds.
using Blob = std::span<const std::uint8_t>;
using Field = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;

// The columns of one result row, read from left to right.
class Columns {
 public:
  explicit Columns(sqlite3_stmt* statement) : statement_(statement) {}

  Field field();  // a text or blob is valid until the next row
  std::int64_t integer();
  std::string text();  // empty for NULL
  Blob blob();         // empty for anything else

  template <class... Targets>
  void into(Targets&... targets) {
    (read(targets), ...);
  }

 private:
  void read(std::string& target) { target = text(); }
  template <std::integral T>
  void read(T& target) {
    target = static_cast<T>(integer());
  }
  void read(std::array<std::uint32_t, 3>& shape) { into(shape[0], shape[1], shape[2]); }
  template <class T>
  void read(std::optional<T>& target) {
    const Field value = field();
    if (const auto* number = std::get_if<std::int64_t>(&value)) target = static_cast<T>(*number);
  }

  sqlite3_stmt* statement_;
  int next_ = 0;
};

// A SQLite connection for one thread at a time. Statements are prepared once, and every text that goes
// in is made valid UTF-8. A full disk fails no statement: see why_unsaved(). Throws DatabaseError.
class Database {
 public:
  using RowHandler = std::function<void(Columns&)>;

  // The file must exist. An empty path gives a private database that spills to a temporary file.
  explicit Database(const std::string& path);
  Database(Database&& other) noexcept;
  ~Database();

  void run_script(const std::string& sql);

  template <class... Arguments>
  void run(std::string_view sql, const Arguments&... arguments) {
    each_row(sql, {}, arguments...);
  }

  template <class... Arguments>
  void each_row(std::string_view sql, const RowHandler& handler, const Arguments&... arguments) {
    step_all(sql, std::initializer_list<Field>{to_field(arguments)...}, handler);
  }

  // The same, for a number of arguments that is not known beforehand.
  void step_all(std::string_view sql, std::span<const Field> arguments, const RowHandler& handler);

  // The first column of the last row; 0 if there is no row.
  template <class... Arguments>
  std::int64_t integer(std::string_view sql, const Arguments&... arguments) {
    std::int64_t result = 0;
    each_row(sql, [&](Columns& row) { result = row.integer(); }, arguments...);
    return result;
  }

  // Returns false, with the transaction still open, if a reader held the file for `wait_ms`.
  bool try_commit(int wait_ms);
  // Stops saving in that case.
  void commit(int wait_ms = 60000);
  void copy_to(Database& target);

  // Empty while changes reach the file. Otherwise they are in memory, and the file keeps an earlier commit.
  const std::string& why_unsaved() const;
  void stop_saving(const std::string& why);

 private:
  template <class T>
  static Field to_field(const T& value) {
    if constexpr (std::integral<T>) {
      return static_cast<std::int64_t>(value);
    } else {
      return value;
    }
  }

  void check(int status) const;

  std::unique_ptr<Overflow> overflow_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace kprof::store
