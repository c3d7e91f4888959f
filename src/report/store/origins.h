#pragma once

#include <vector>

#include "common/names/range_filter.h"
#include "report/store/report.h"

namespace kprof::store {

// The NVTX ranges that are open somewhere: one range, within those of the parent.
struct Scope {
  Id parent = 0;
  Id domain = 0;
  Id name = 0;
  bool start_end = false;
  bool torch_operator = false;
};

struct Frame {
  std::string function;  // these three are empty where unknown
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t offset = 0;
};

// "main at app.cu:12", "main in app" or "libc.so.6+0x2724a"
std::string describe(const Frame& frame);

// Whether it is the runtime's, or code that the compiler writes for a launch, and not the program's own.
bool is_glue(const Frame& frame);

// Whether it is of the program's own code, and not of an installed library or package.
bool is_users_own(const Frame& frame);

// Its module is its file.
inline bool is_python(const Frame& frame) { return !frame.file.empty() && frame.module == frame.file; }

struct Origin {
  Id scope = 0;
  Id stack = 0;
};

// Where a report's launches and events come from. Everywhere, the id 0 stands for none. The report must
// outlive it. Throws DatabaseError on finding the file damaged.
class Origins {
 public:
  explicit Origins(const Report& report);

  const std::string& name(Id id) const;
  const Scope& scope(Id id) const;
  names::Ranges ranges(Id scope) const;
  // The name of the push/pop range that the program opened last; 0 if there is none.
  Id innermost_pushed(Id scope) const;
  // Innermost first.
  std::vector<Frame> stack(Id id) const;
  // The same, described.
  std::vector<std::string> stack_lines(Id id) const;
  Origin of_launch(Id launch) const;
  bool has_torch_operators() const;

 private:
  Database& database_;
  std::vector<std::string> names_{""};
  std::vector<Scope> scopes_{Scope{}};
};

}  // namespace kprof::store
