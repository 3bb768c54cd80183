#pragma once

#include <filesystem>
#include <string>

#include "report/pages/diff_report.h"

namespace warpsight {

// Why a report cannot have this name, or nothing.
std::string fault_in_report_name(const std::filesystem::path& path);
// Throws the Error that save_diff_report() would for this path.
void check_can_save_report(const std::filesystem::path& path);
// In the format that its name ends in. It replaces only such a report, and a failure leaves that
// whole.
void save_diff_report(const Comparison& comparison, const std::filesystem::path& path);

}  // namespace warpsight
