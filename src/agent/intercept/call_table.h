#pragma once

#include "agent/intercept/call.h"

namespace kprof::agent {

// How the agent treats one driver API function.
struct Treatment {
  enum class Kind : std::uint8_t {
    ignore,  // only asks or describes
    hold,    // changes no memory, but waits while the agent is at work
    handle,
  };

  Kind kind = Kind::ignore;
  Handler handler;
  bool per_thread = false;
};

class CallTable {
 public:
  explicit CallTable(bool keeps_cubins = false);
  // A function that the agent does not know closes the open windows before it runs.
  Treatment treatment_of(std::string_view function) const;
  const Handlers& handlers() const { return handlers_; }

 private:
  Handlers handlers_;
};

}  // namespace kprof::agent
