#pragma once

#include <map>
#include <vector>

#include "storage/import/xplane/meanings.h"

namespace warpsight::xplane {

// Steps and HLO ops, which follow from events in several planes.
class Derived {
 public:
  // Sees every event. It takes over those that may mark a step, and then gives true.
  bool takes(const EventRecord& event, const Arguments& arguments, const Meaning& meaning,
             const std::vector<Stat>& stats, const Place& place);
  void add_to(RunBuilder& builder);

 private:
  struct Mark {
    EventRecord event;
    Arguments arguments;
    std::int64_t number = 0;
  };
  struct Launch {
    std::uint64_t correlation = 0;
    ThreadId thread{};
    Nanos start = 0;
    Nanos duration = 0;
  };
  struct Work {
    std::uint64_t correlation = 0;
    SymbolId op{};
  };
  struct Group {
    ThreadId thread{};
    Extent extent;
  };

  void add_marked_steps(RunBuilder& builder);
  void add_grouped_steps(RunBuilder& builder) const;
  void add_hlo_ops(RunBuilder& builder);

  std::vector<Mark> marks_;
  std::vector<Launch> launches_;
  std::vector<Work> works_;
  std::map<std::int64_t, Group> launch_groups_;
  std::map<std::int64_t, Group> device_steps_;
};

}  // namespace warpsight::xplane
