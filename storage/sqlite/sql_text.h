#pragma once

#include <string>
#include <string_view>
#include <vector>

// SQLite keeps a schema as the text that made it, and has no call that gives the parts of that
// text.
namespace warpsight::sqlite {

std::string quoted_name(std::string_view name);

// What stands between the commas of a CREATE TABLE: each column, and then each constraint.
// Comments are left out.
std::vector<std::string> table_parts(std::string_view create_table);

// A CREATE VIEW, as SQLite stores it, for a view of another name.
std::string with_view_name(std::string_view create_view, std::string_view name);

}  // namespace warpsight::sqlite
