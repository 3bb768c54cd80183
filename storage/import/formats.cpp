#include "storage/import/formats.h"

namespace warpsight {

std::vector<Format> built_in_formats() {
  return {
      // Binary formats, which have a signature.

      // JSON traces.

      // Text comes last, since tables can stand inside anything.
  };
}

}  // namespace warpsight
