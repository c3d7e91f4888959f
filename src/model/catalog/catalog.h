#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/catalog/request.h"

namespace kprof::catalog {

struct Tables;

// The tables in metrics/, sections/ and arch/. Immutable, cheap to copy, and needs neither GPU nor CUPTI.
class Catalog {
 public:
  // The built-in tables, then the user's folders in order. Throws UserError with file, line and cause.
  static Catalog load(const std::vector<std::string>& folders = {});

  // The ids of the sections that the request selects, in display order, without kMetricsSectionId.
  // Throws UserError for an unknown section or set, or a bad pattern.
  std::vector<std::string> section_ids(const Request& request) const;

  // Whether `asked`, an element of Request::metrics, selects the measured metric `name`.
  bool selects_metric(const std::string& asked, const std::string& name) const;

  const Tables& tables() const { return *tables_; }

 private:
  explicit Catalog(std::shared_ptr<const Tables> tables) : tables_(std::move(tables)) {}
  std::shared_ptr<const Tables> tables_;
};

}  // namespace kprof::catalog
