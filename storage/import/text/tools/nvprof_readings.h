#pragma once

#include <memory>

#include "storage/import/text/scan/tool.h"
#include "storage/import/text/table/header.h"

namespace warpsight::text {

// nvprof's tables of readings, which become Metrics: hardware metrics and events of kernels; and
// the clocks, power and unified-memory traffic of devices.
bool is_nvprof_readings(const Header& header);

// `device` is the one that was named above the table, if any.
std::unique_ptr<Block> make_nvprof_readings(Header header, Draft& draft, std::string device);

// The device that a line such as `Device "Tesla T4 (0)"` names, or nothing.
std::string_view nvprof_device_line(std::string_view line);

}  // namespace warpsight::text
