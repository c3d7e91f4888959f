#pragma once

#include <string>
#include <vector>

#include "model/catalog/tables.h"

namespace kprof::catalog {

// metrics/, sections/ and arch/ as they were at build time.
std::vector<TableFile> built_in_files();

// The .yaml and .yml files in and below a folder, except hidden ones. Throws UserError.
std::vector<TableFile> folder_files(const std::string& folder);

}  // namespace kprof::catalog
