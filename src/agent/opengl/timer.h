#pragma once

#include <deque>
#include <set>

#include "agent/trace/api_call.h"

namespace kprof::agent::opengl {

using FindFunction = void* (*)(const char* name);

// Times work with timestamp queries, in one context, which must be current. It raises no error of OpenGL's,
// and leaves its state as it was.
class Timer {
 public:
  struct Work {
    ApiWorkKind kind;
    std::string name;
    std::uint32_t correlation;
  };

  // `find` gives the vendor's own functions.
  explicit Timer(FindFunction find);
  Timer(Timer&&) = delete;

  // Of all contexts: the work that has no result yet.
  static inline std::atomic<std::uint64_t> outstanding = 0;

  // Marks this point among the commands; 0 if the context has no timer queries.
  unsigned mark();
  // The work ends here.
  void add(unsigned start, Work work);
  // Records the work whose results have come, and waits until no more than `most_left` lack theirs.
  void collect(std::size_t most_left);

  bool owns(unsigned query) const { return queries_.contains(query); }
  bool has_its_queries() const;
  // Waits for the results. Earlier marks become void.
  void delete_queries();

 private:
  struct Pending {
    unsigned start;
    unsigned end;
    Work work;
  };

  template <class Result = void, class... Arguments>
  Result call(void* function, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }
  bool has_extension(std::string_view name) const;
  std::uint64_t result(unsigned query, unsigned what) const;

  FindFunction find_;
  void* query_counter_ = nullptr;
  void* get_result_ = nullptr;
  bool has_query_buffer_ = false;
  std::string device_;
  std::uint64_t to_host_clock_ = 0;
  std::uint64_t clocks_compared_at_ = 0;
  std::set<unsigned> queries_;
  unsigned latest_ = 0;
  std::vector<unsigned> spare_;
  std::deque<Pending> pending_;
};

}  // namespace kprof::agent::opengl
