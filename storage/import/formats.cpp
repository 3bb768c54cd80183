#include "storage/import/formats.h"

#include "storage/import/archive/archive.h"
#include "storage/import/chrome/chrome_trace.h"
#include "storage/import/json/json_formats.h"
#include "storage/import/nsight/ncu_rep.h"
#include "storage/import/nsight/nsys_report.h"
#include "storage/import/nsight/profiler_database.h"
#include "storage/import/perfetto/perfetto.h"
#include "storage/import/rocm/rocprofv3.h"
#include "storage/import/snapshot/snapshot.h"
#include "storage/import/text/text_format.h"
#include "storage/import/unreadable.h"
#include "storage/import/xplane/xplane.h"

namespace warpsight {

std::vector<Format> built_in_formats() {
  return {
      // Binary formats, which have a signature.
      rocm::rocpd_format(),
      profiler_database_format(),
      nsys_report_format(),
      ncu_rep_format(),
      archives_format(),
      memory_snapshot_format(),
      known_unreadable_format(),

      // Protobuf has none, and is told by its first fields.
      xplane::format(),
      perfetto::format(),

      // JSON. A Chrome trace comes last, since its events may lie beyond the head.
      rocm::json_format(),
      proton_format(),
      trtexec_format(),
      speedscope_format(),
      chrome::kFormat,

      unknown_binary_format(),

      rocm::csv_format(),
      // Text comes last, since tables can stand inside anything.
      text_format(),
  };
}

}  // namespace warpsight
