#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/diff/change.h"
#include "report/store/report.h"

namespace kprof::diff {

// Stands for the launch's time, whichever name measured it.
inline constexpr const char* kDuration = "duration";

// The launches of one kernel and shape on one model of GPU.
struct Group {
  names::KernelName kernel;
  store::Dim3 grid{};
  store::Dim3 block{};
  std::string device;
  std::size_t launches = 0;
  std::map<std::string, std::vector<double>> numbers;  // by metric; only of the launches that have one
  std::map<std::string, std::string> texts;            // of the first launch

  // Null if no launch has a value.
  const std::vector<double>* find(const std::string& metric) const;
  double total_ns() const;
};

// What a comparison needs of one report.
struct Side {
  // Keeps the metrics of the report's sections, and those of `extra` that it has. Throws UserError.
  static Side read(const std::string& path, const std::set<std::string>& extra);
  // The same for a report that is open, and is called `path`.
  static Side of(const store::Report& report, const std::string& path, const std::set<std::string>& extra);

  std::string path;
  store::Run run;
  std::vector<store::Device> devices;
  std::vector<store::Message> messages;
  std::vector<std::string> order;  // of the metrics kept
  std::map<std::string, store::Metric> metrics;
  std::vector<std::string> every_name;  // kept or not
  std::vector<Group> groups;            // in the order of their first launches
};

Nature nature_of(const store::Metric& metric);

// Whether it is work divided by time, and so changes with the duration when the work does not.
bool is_rate(const store::Metric& metric);

}  // namespace kprof::diff
