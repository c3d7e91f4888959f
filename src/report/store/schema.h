#pragma once

#include <cstdint>
#include <span>

#include "report/store/database.h"

namespace kprof::store {

// Marks a SQLite file as a report: "KPRF".
inline constexpr std::int64_t kApplicationId = 0x4b505246;

// Step N turns a report of version N into one of version N + 1; version 0 is an empty database. A released
// step never changes: to change the schema, add one.
std::span<const char* const> migrations();

// Runs the steps that the database has not had yet.
void migrate(Database& database, std::span<const char* const> steps = migrations());

}  // namespace kprof::store
