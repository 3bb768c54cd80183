#pragma once

#include <string>
#include <string_view>

#include "storage/import/perfetto/sequence.h"

namespace warpsight::perfetto {

// A DebugAnnotation, which is an argument of an event.
struct Annotation {
  Annotation(std::string_view message, const Sequence& sequence);

  std::string json(const Sequence& sequence, int depth = 0) const;

  std::string_view bytes;
  std::string_view name;
  MaybeInteger integer;
  std::string_view text;
};

}  // namespace warpsight::perfetto
