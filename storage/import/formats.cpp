#include "storage/import/formats.h"

#include "storage/import/chrome/chrome_trace.h"

namespace warpsight {

std::vector<Format> built_in_formats() {
  return {
      // Binary formats, which have a signature.

      // JSON traces.
      chrome::kFormat,

      // Text comes last, since tables can stand inside anything.
  };
}

}  // namespace warpsight
