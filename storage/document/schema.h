#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/sqlite/database.h"

// The layout of a .warpsight file. docs/reference/file-format.md describes it for users.
namespace warpsight::db {

inline constexpr std::int32_t kApplicationId = 0x57525053;  // "WRPS"
// Raise this with any change to the tables, read the old version too, and add a fixture of the new
// one.
inline constexpr std::int64_t kFormatVersion = 2;

// The tables and views that version 1 lacks, so that a user may have taken their names.
inline constexpr auto kNamesSinceVersion2 = std::to_array<std::string_view>(
    {"stack_frame", "call_site", "stack_sample", "memory_allocation", "event_dependency",
     "call_sites", "frames", "event_call_sites", "samples", "allocations", "dependencies",
     "memory_segments", "failed_allocations", "stored_run", "stored_kind", "stored_row",
     "stored_overview"});

// Makes all the tables and views in an empty database.
void create_schema(const sqlite::Database& database);
// The views alone, in a way that hides those of the file and does not write to it.
void create_temporary_views(const sqlite::Database& database);
std::vector<std::string> own_tables();
// Whether those are as create_schema() makes them, with no index. Stored results may be absent.
bool has_own_tables(const sqlite::Database& database);

// The definition that version 1 had in place of `sql`, which is one of today's. Most are the same.
std::string as_in_version_1(std::string sql);

// The table `event` is read and written as pages, with no SQL to name its columns.
inline constexpr std::string_view kEventColumns =
    "id,track_id,symbol_id,offset_ns,duration_ns,parent_id,flags,arg_set_id,"
    "value0,value1,value2,value3,value4,value5";

// The places of those columns in a row.
namespace event_column {
inline constexpr std::size_t kId = 0;
inline constexpr std::size_t kSymbol = 2;
inline constexpr std::size_t kStart = 3;
inline constexpr std::size_t kDuration = 4;
inline constexpr std::size_t kParent = 5;
inline constexpr std::size_t kFlags = 6;
inline constexpr std::size_t kArgSet = 7;
inline constexpr std::size_t kFirstValue = 8;
}  // namespace event_column

}  // namespace warpsight::db
