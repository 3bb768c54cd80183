#include "storage/import/formats.h"

#include "storage/import/archive/archive.h"
#include "storage/import/chrome/chrome_trace.h"
#include "storage/import/nsight/nsys_report.h"
#include "storage/import/nsight/profiler_database.h"
#include "storage/import/snapshot/snapshot.h"
#include "storage/import/text/text_format.h"
#include "storage/import/unreadable.h"

namespace warpsight {

std::vector<Format> built_in_formats() {
  return {
      // Binary formats, which have a signature.
      profiler_database_format(),
      nsys_report_format(),
      archives_format(),
      memory_snapshot_format(),
      known_unreadable_format(),

      // JSON traces.
      chrome::kFormat,

      unknown_binary_format(),

      // Text comes last, since tables can stand inside anything.
      text_format(),
  };
}

}  // namespace warpsight
