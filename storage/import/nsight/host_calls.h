#pragma once

#include <cstdint>
#include <string_view>

#include "storage/import/nsight/recording.h"

namespace warpsight::nsight {

// One call of the CUDA runtime or driver, as a row of either tool gives it.
struct ApiCall {
  MaybeNanos start;
  MaybeNanos end;
  std::int64_t pid = kUnknown;
  std::int64_t tid = kUnknown;
  SymbolId symbol{};
  std::int64_t correlation = 0;
  std::int64_t result = 0;
};

class ApiCalls {
 public:
  explicit ApiCalls(Recording& recording) : recording_(recording) {}

  // Takes the name with or without its version suffixes.
  SymbolId symbol(std::string_view name);
  void add(const ApiCall& call);

 private:
  Recording& recording_;
  Memo<ArgSetId> argument_sets_;
};

// The name and arguments of an NVTX range or mark. `domain` is empty for the default one.
EventRecord nvtx_event(Recording& recording, std::string_view text, std::string_view domain);

}  // namespace warpsight::nsight
