#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/args.h"
#include "storage/model/string_pool.h"

namespace warpsight::chrome {

// One element of traceEvents. Its views point into the text that was parsed.
struct ParsedEvent {
  char phase = '\0';
  bool binds_enclosing = false;  // "bp": "e"
  bool flow_in = false;
  bool flow_out = false;
  bool local_id = false;  // The id means something only within its process.
  MaybeNanos start;
  MaybeNanos duration;
  std::uint64_t correlation = 0;
  std::string_view id;
  std::string_view args_json;
  // Positions in the Vocabulary.
  std::uint32_t symbol = 0;
  std::uint32_t thread = 0;
  std::uint32_t arg_set = 0;
  OwnValues own_values;
};

// Counters and metadata are read from `args_json`, and no event keeps their arguments.
inline bool is_read_from_text(char phase) {
  return phase == 'C' || phase == 'M';
}

// The distinct names, threads and argument sets that one parser has met. Each is decoded and
// checked once, and later events find it by its raw bytes.
struct Vocabulary {
  template <class Decoded>
  struct Table {
    StringPool raw;
    std::vector<Decoded> decoded;
  };
  struct Pair {
    std::string first;
    std::string second;
  };

  Table<Pair> symbols;  // Name and category.
  Table<Pair> threads;  // Process and thread.
  Table<std::string> arg_sets;
  std::size_t generation = 0;  // Changes when the tables are emptied.
};

}  // namespace warpsight::chrome
