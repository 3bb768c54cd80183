#include "storage/import/chrome/exported_lists.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "storage/import/chrome/dialects.h"
#include "storage/model/saved_tables.h"

namespace warpsight::chrome {

// The members of a JSON object, which remembers whether all that was asked of it made sense.
class ExportedLists::Fields {
 public:
  explicit Fields(std::vector<JsonMember> members) : members_(std::move(members)) {}

  bool is_valid() const { return is_valid_; }
  void require(bool holds) { is_valid_ = is_valid_ && holds; }

  std::string text(std::string_view key) const {
    return valid_utf8(find_member(members_, key).value_or(""));
  }
  Fields object(std::string_view key) const {
    const auto member = std::ranges::find(members_, key, &JsonMember::key);
    const bool is_object = member != members_.end() && member->json.starts_with('{');
    return Fields(json_members(is_object ? std::string_view(member->json) : "{}"));
  }
  std::optional<std::int64_t> maybe_number(std::string_view key) {
    const std::optional<std::string> written = find_member(members_, key);
    const std::optional<std::int64_t> parsed = parse_integer(written.value_or(""));
    require(parsed.has_value() == written.has_value());
    return parsed;
  }
  std::int64_t number(std::string_view key) {
    const std::optional<std::int64_t> parsed = maybe_number(key);
    require(parsed.has_value());
    return parsed.value_or(0);
  }

 private:
  std::vector<JsonMember> members_;
  bool is_valid_ = true;
};

bool ExportedLists::reads(std::string_view event_name) {
  return event_name == kCallSiteEvent || event_name == kSampleEvent ||
         event_name == kAllocationEvent || event_name == kDependencyEvent;
}

void ExportedLists::add(std::string_view event_name, ThreadId thread,
                        const std::vector<JsonMember>& args) {
  Fields fields(args);
  if (event_name == kCallSiteEvent) add_call_site(fields);
  if (event_name == kDependencyEvent) add_dependency(fields);
  if (event_name == kSampleEvent) {
    const StackSample sample{fields.number("time_ns"), fields.number("weight_ns"), thread,
                             call_site(fields, "call_site"), fields.number("is_waiting") != 0};
    if (fields.is_valid()) builder_.add_stack_sample(sample);
  }
  if (event_name == kAllocationEvent) {
    const std::int64_t device = fields.number("device");
    fields.require(std::in_range<std::int32_t>(device));
    const Allocation allocation{.device = static_cast<std::int32_t>(device),
                                .thread = thread,
                                .address = static_cast<std::uint64_t>(fields.number("address")),
                                .bytes = fields.number("bytes"),
                                .allocated = fields.maybe_number("allocated_ns"),
                                .freed = fields.maybe_number("freed_ns"),
                                .call_site = call_site(fields, "call_site")};
    if (fields.is_valid()) builder_.add_allocation(allocation);
  }
  if (!fields.is_valid()) {
    builder_.run().diagnostics.add(DiagnosticCode::Dropped,
                                   "Records of an exported run could not be read", event_name);
  }
}

void ExportedLists::add_call_site(Fields& fields) {
  const std::string function = fields.text("function");
  const std::string file = fields.text("file");
  const std::int64_t line = fields.number("line");
  const CallSiteId parent = call_site(fields, "parent");
  fields.require(fields.number("id") == std::ssize(call_sites_));
  if (!fields.is_valid()) return;
  Stacks& stacks = builder_.stacks();
  call_sites_.push_back(stacks.intern(CallSite{stacks.intern({function, file, line}), parent}));
}

void ExportedLists::add_dependency(Fields& fields) {
  const std::optional<DependencyKind> kind = dependency_kind_named(fields.text("kind"));
  fields.require(kind.has_value());
  const DependencyRecord dependency{event(fields, "from"), event(fields, "to"),
                                    kind.value_or(DependencyKind::Sync),
                                    fields.number("is_inferred") != 0};
  if (fields.is_valid()) builder_.add_dependency(dependency);
}

CallSiteId ExportedLists::call_site(Fields& fields, std::string_view key) const {
  const std::optional<std::int64_t> id = fields.maybe_number(key);
  const bool is_known = id && *id >= 0 && *id < std::ssize(call_sites_);
  fields.require(is_known || !id);
  return is_known ? call_sites_[static_cast<std::size_t>(*id)] : kNoCallSite;
}

DependencyRecord::End ExportedLists::event(Fields& fields, std::string_view key) {
  Fields of_event = fields.object(key);
  const std::string category = of_event.text("cat");
  const DependencyRecord::End end{
      builder_.thread_id(builder_.process_id(of_event.text("pid")), of_event.text("tid")),
      builder_.symbol_id(of_event.text("name"), category, kind_of_category(category)),
      of_event.number("start_ns"), of_event.number("duration_ns")};
  fields.require(of_event.is_valid());
  return end;
}

}  // namespace warpsight::chrome
