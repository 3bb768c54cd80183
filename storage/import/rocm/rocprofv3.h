#pragma once

#include "storage/import/core/importer.h"

// The outputs of AMD's rocprofv3. Its Perfetto traces are read as any other.
namespace warpsight::rocm {

// The SQLite file that it writes by default.
Format rocpd_format();
Format json_format();
Format csv_format();

}  // namespace warpsight::rocm
