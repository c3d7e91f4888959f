#pragma once

#include <string>
#include <vector>

#include "report/store/model.h"

namespace kprof::remote {

struct Request {
  std::string host;        // as ssh takes it
  std::string program;     // kprof there
  std::string subcommand;  // may be empty
  std::vector<std::string> words;
  std::vector<std::string> copies;  // sent first, to a new folder in which the program then runs
};

// Runs kprof there with this process's standard streams and signals, and writes the report, if there is one,
// to `report_path`. Returns how that kprof ended. Throws UserError.
store::Ending run(const Request& request, const std::string& report_path);

}  // namespace kprof::remote
