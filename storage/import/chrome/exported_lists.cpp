#include "storage/import/chrome/exported_lists.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/text.h"
#include "storage/import/chrome/dialects.h"
#include "storage/model/saved_tables.h"

namespace warpsight::chrome {
namespace {

struct BadEntry : std::exception {};

// The members of one entry of a list. Asking for one that is missing or wrong throws BadEntry.
struct ListEntry {
  const std::vector<JsonMember>& members;

  std::string text(std::string_view key) const {
    return valid_utf8(find_member(members, key).value_or(""));
  }
  std::optional<std::int64_t> maybe_number(std::string_view key) const {
    const std::optional<std::string> written = find_member(members, key);
    const std::optional<std::int64_t> parsed = parse_integer(written.value_or(""));
    if (written && !parsed) throw BadEntry();
    return parsed;
  }
  std::int64_t number(std::string_view key) const {
    if (const auto parsed = maybe_number(key)) return *parsed;
    throw BadEntry();
  }
  CallSiteId call_site(std::string_view key, const std::vector<CallSiteId>& known) const {
    const std::optional<std::int64_t> id = maybe_number(key);
    if (id && (*id < 0 || *id >= std::ssize(known))) throw BadEntry();
    return id ? known[static_cast<std::size_t>(*id)] : kNoCallSite;
  }
  DependencyRecord::End event(std::string_view key, RunBuilder& builder) const {
    const auto member = std::ranges::find(members, key, &JsonMember::key);
    if (member == members.end() || !member->json.starts_with('{')) throw BadEntry();
    const std::vector<JsonMember> inner = json_members(member->json);
    const ListEntry end{inner};
    const std::string category = end.text("cat");
    return {
        builder.thread_id(builder.process_id(end.text("pid")), end.text("tid")),
        builder.symbol_id(end.text("name"), category, kind_of_category(category, end.text("name"))),
        end.number("start_ns"), end.number("duration_ns")};
  }
};

}  // namespace

bool ExportedLists::reads(std::string_view event_name) {
  return event_name == kCallSiteEvent || event_name == kSampleEvent ||
         event_name == kAllocationEvent || event_name == kDependencyEvent;
}

void ExportedLists::add(std::string_view event_name, ThreadId thread,
                        const std::vector<JsonMember>& args) {
  const ListEntry entry{args};
  try {
    if (event_name == kCallSiteEvent) {
      const CallSiteId parent = entry.call_site("parent", call_sites_);
      if (entry.number("id") != std::ssize(call_sites_)) throw BadEntry();
      const FrameId frame = builder_.stacks().intern(
          {entry.text("function"), entry.text("file"), entry.number("line")});
      call_sites_.push_back(builder_.stacks().intern(CallSite{frame, parent}));
    } else if (event_name == kSampleEvent) {
      builder_.add_stack_sample({entry.number("time_ns"), entry.number("weight_ns"), thread,
                                 entry.call_site("call_site", call_sites_),
                                 entry.number("is_waiting") != 0});
    } else if (event_name == kAllocationEvent) {
      const std::int64_t device = entry.number("device");
      const std::optional<AllocationType> type =
          allocation_type_named(find_member(args, "type").value_or("block"));
      if (!std::in_range<std::int32_t>(device) || !type) throw BadEntry();
      builder_.add_allocation({.device = static_cast<std::int32_t>(device),
                               .thread = thread,
                               .address = static_cast<std::uint64_t>(entry.number("address")),
                               .bytes = entry.number("bytes"),
                               .allocated = entry.maybe_number("allocated_ns"),
                               .freed = entry.maybe_number("freed_ns"),
                               .call_site = entry.call_site("call_site", call_sites_),
                               .type = *type});
    } else {
      const std::optional<DependencyKind> kind = dependency_kind_named(entry.text("kind"));
      if (!kind) throw BadEntry();
      builder_.add_dependency({entry.event("from", builder_), entry.event("to", builder_), *kind,
                               entry.number("is_inferred") != 0});
    }
  } catch (const BadEntry&) {
    builder_.run().diagnostics.add(DiagnosticCode::Dropped,
                                   "Records of an exported run could not be read", event_name);
  }
}

}  // namespace warpsight::chrome
