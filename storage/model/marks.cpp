#include "storage/model/marks.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight {
namespace {

// Unsigned, so that a wild time wraps and is refused, where a signed one would overflow.
Nanos shifted(Nanos time, std::uint64_t by) {
  return static_cast<Nanos>(static_cast<std::uint64_t>(time) + by);
}

}  // namespace

std::vector<Mark> marks_of(const Run& run) {
  std::vector<Mark> marks;
  const auto list = std::ranges::find(run.metadata, kMarksKey, &JsonMember::key);
  if (!run.timeline || list == run.metadata.end() || !list->json.starts_with('[')) return marks;
  const std::uint64_t back = 0 - static_cast<std::uint64_t>(run.timeline->origin);
  for (const JsonMember& entry : json_members(list->json)) {
    if (!entry.json.starts_with('{')) continue;
    const std::vector<JsonMember> members = json_members(entry.json);
    const auto start = parse_integer(find_member(members, "start_ns").value_or(""));
    const auto end = parse_integer(find_member(members, "end_ns").value_or(""));
    if (!start || !end) continue;
    const Interval time{shifted(*start, back), shifted(*end, back)};
    if (is_mark_time(time)) marks.push_back({time, find_member(members, "note").value_or("")});
  }
  std::ranges::sort(marks);
  return marks;
}

void set_marks(Run& run, const std::vector<Mark>& marks) {
  std::erase_if(run.metadata, [](const JsonMember& member) { return member.key == kMarksKey; });
  if (marks.empty()) return;
  const auto origin = static_cast<std::uint64_t>(run.timeline->origin);
  std::string list;
  for (const Mark& mark : marks) {
    list += list.empty() ? '[' : ',';
    list += json_object({{"start_ns", std::to_string(shifted(mark.time.begin, origin))},
                         {"end_ns", std::to_string(shifted(mark.time.end, origin))},
                         {"note", json_quote(mark.note)}});
  }
  run.metadata.push_back({std::string(kMarksKey), list + ']'});
}

}  // namespace warpsight
