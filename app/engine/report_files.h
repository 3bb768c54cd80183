#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "report/document/document.h"

// A report is saved in the format that its name ends in. It replaces only an earlier report in that
// format, and a failure leaves that whole.
namespace warpsight {

// Why a report cannot have this name, or nothing.
std::string fault_in_report_name(const std::filesystem::path& path);
// Throws the Error that save_report() would for this path.
void check_can_save_report(const std::filesystem::path& path);
// As .md, .html, .png, .txt, .json or .csv.
void save_report(const std::filesystem::path& path,
                 const std::function<std::string(OutputFormat)>& print);
// As .md, .html, .png or .txt.
void save_document(const std::filesystem::path& path, const DocumentSource& source);

}  // namespace warpsight
