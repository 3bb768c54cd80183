#include "storage/build/call_stacks.h"

#include "base/text.h"

namespace warpsight {
namespace {

// Most sets have no stack, and there can be millions, so this looks for a rare letter first.
bool may_have_call_stack(std::string_view pattern) {
  constexpr std::string_view kKey = "call stack\"";
  for (std::size_t at = pattern.find("k\"", kKey.size()); at != std::string_view::npos;
       at = pattern.find("k\"", at + 1)) {
    if (to_lower(pattern.substr(at + 2 - kKey.size(), kKey.size())) == kKey) return true;
  }
  return false;
}

}  // namespace

void read_call_stacks(TimelineLists& timeline) {
  // Sets that differ in their shapes share a stack.
  StringPool texts;
  std::vector<CallSiteId> site_of_text;
  for (const ArgSetId set : IdRange<ArgSetId>{0, timeline.args.set_count()}) {
    if (!may_have_call_stack(timeline.args.pattern(set))) continue;
    const std::optional<std::string> text =
        find_member(json_members(timeline.args.json(Arguments{set})), kCallStackKey);
    if (!text) continue;
    const std::size_t index = index_of(texts.intern(*text));
    if (index == site_of_text.size())
      site_of_text.push_back(timeline.stacks.parse(valid_utf8(*text)));
    timeline.call_site_of_set.resize(index_of(set), kNoCallSite);
    timeline.call_site_of_set.push_back(site_of_text[index]);
  }
}

}  // namespace warpsight
