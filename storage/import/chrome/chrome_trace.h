#pragma once

#include <string_view>

#include "storage/import/chrome/pipeline.h"
#include "storage/import/core/importer.h"

// Chrome's JSON trace format, as PyTorch, JAX, rocprof and Chrome write it.
namespace warpsight::chrome {

// Where the JSON begins. If it was copied from a page, a code fence or a comment may stand above
// it.
std::size_t json_start(std::string_view text);

bool is_trace(std::string_view head);
Run read_trace(Input& input, Progress& progress, std::size_t chunk_size = kChunkSize);

inline constexpr Format kFormat = {is_trace, [](Input& input, Importer& importer) {
                                     std::vector<Run> runs;
                                     runs.push_back(read_trace(input, importer.progress()));
                                     return runs;
                                   }};

}  // namespace warpsight::chrome
