#pragma once

#include <stdexcept>
#include <string>

namespace kprof {

// Something the user can put right. what() gives the cause, way_out() what to do about it.
class UserError : public std::runtime_error {
 public:
  UserError(const std::string& cause, const std::string& way_out)
      : std::runtime_error(cause), way_out_(way_out) {}
  const char* way_out() const { return way_out_.what(); }

 private:
  std::runtime_error way_out_;  // a string that copies without throwing
};

// The system or a library failed. A broken invariant of kprof's own is a std::logic_error.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kprof
