#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "storage/import/text/scan/tool.h"
#include "storage/import/text/table/header.h"

// The tables of nvprof and nsys that have a row for each event, with its start and its duration.
namespace warpsight::text {

inline constexpr std::string_view kTraceHint =
    R"(\bstart~(?:end~)?duration~\w|\w~duration~start\b)";

std::optional<Header> read_trace_header(std::string_view line);
bool is_nsys_trace(const Header& header);

// Adds the table's events to the timeline of `draft`.
std::unique_ptr<Block> make_trace_table(Header header, Draft& draft);

// Notes a GPU that is printed with its number, as in "Tesla T4 (1)", and returns the number.
std::optional<std::int64_t> add_numbered_device(Draft& draft, std::string_view printed);

}  // namespace warpsight::text
