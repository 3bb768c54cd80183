#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "storage/build/run_builder.h"
#include "storage/import/chrome/event_parser.h"
#include "storage/import/chrome/exported_lists.h"
#include "storage/import/chrome/pairing.h"

namespace warpsight::chrome {

// Gives parsed events their meaning, phase by phase, and feeds them to a builder. It takes them in
// the order of the file, so the result does not depend on how many threads parsed it.
class Assembler {
 public:
  explicit Assembler(RunBuilder& builder) : builder_(builder), exported_(builder) {}

  void add(const EventParser& parser);
  void finish();

 private:
  struct KnownSymbol {
    SymbolId id{};
    std::uint8_t flags = 0;
    bool lacks_kinds = false;
  };
  // From one parser's numbering to the run's, filled in as entries are first used.
  struct Translation {
    std::size_t generation = 0;
    std::vector<std::optional<KnownSymbol>> symbols;
    std::vector<std::optional<ThreadId>> threads;
    std::vector<std::optional<ArgSetId>> arg_sets;
  };

  void add_event(const ParsedEvent& event);
  void add_slice(const ParsedEvent& event);
  void add_async(const ParsedEvent& event);
  void add_flow_point(const ParsedEvent& event, FlowChains::Step step);
  void add_counter(const ParsedEvent& event);
  void add_metadata(const ParsedEvent& event);

  EventRecord record_of(const ParsedEvent& event, std::uint8_t flags = 0);
  KnownSymbol symbol_of(const ParsedEvent& event);
  SymbolId symbol_with_kinds(SymbolId bare, ArgsId args);
  ThreadId thread_of(const ParsedEvent& event);
  const std::string& name_of(const ParsedEvent& event) const;
  std::string id_key(const ParsedEvent& event, bool with_name) const;

  RunBuilder& builder_;
  ExportedLists exported_;
  SlicePairs slices_;
  FlowChains flows_;
  std::unordered_map<const Vocabulary*, Translation> translations_;
  std::map<std::pair<SymbolId, ArgSetId>, SymbolId> symbols_with_kinds_;
  // The further lanes of an exported trace by their pid and tid, with the thread of each.
  std::map<std::pair<std::string, std::string>, ThreadId> lanes_;
  const Vocabulary* vocabulary_ = nullptr;
  Translation* translation_ = nullptr;
};

}  // namespace warpsight::chrome
