#include "storage/import/chrome/event_parser.h"

#include "base/json_members.h"
#include "storage/import/chrome/json_repair.h"

namespace warpsight::chrome {
namespace {

// Bounds the memory of each parser when few names repeat.
constexpr std::size_t kMostRememberedBytes = std::size_t{8} << 20;

// Learning a form costs about three full parses. So when this many lists in a row are mostly of new
// forms, only one list in this many tries them.
constexpr std::size_t kPatience = 16;

void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

}  // namespace

bool EventParser::parse(std::string_view json) {
  events_.clear();
  const std::size_t remembered = vocabulary_.symbols.raw.byte_count() +
                                 vocabulary_.arg_sets.raw.byte_count() + forms_.byte_count();
  if (remembered > kMostRememberedBytes) {
    vocabulary_ = {.generation = vocabulary_.generation + 1};
    forms_ = {};
  }
  if (lists_of_new_forms_ < kPatience || lists_of_new_forms_ % kPatience == 0)
    return parse_by_forms(json);
  ++lists_of_new_forms_;
  return full_parser_.parse(json, vocabulary_, events_);
}

bool EventParser::parse_by_forms(std::string_view json) {
  if (!json.starts_with('[') || !json.ends_with(']')) return false;
  json.remove_prefix(1);
  skip_blanks(json);
  std::size_t known = 0;
  std::size_t unknown = 0;
  for (bool has_more = json != "]"; has_more;) {
    std::size_t length = forms_.read(json, events_);
    ++(length > 0 ? known : unknown);
    if (length == 0) length = parse_and_learn(json);
    if (length == 0) return false;
    json.remove_prefix(length);
    skip_blanks(json);
    has_more = json.starts_with(',');
    if (has_more) json.remove_prefix(1);
    skip_blanks(json);
    if (!has_more && json != "]") return false;
  }
  lists_of_new_forms_ = 2 * unknown > known ? lists_of_new_forms_ + 1 : 0;
  return true;
}

// Returns the length of the event that `text` begins with, or 0 if that is not valid.
std::size_t EventParser::parse_and_learn(std::string_view text) {
  if (!text.starts_with('{')) return 0;
  text = text.substr(0, json_value_length(text));
  list_of_one_.assign("[").append(text).append("]").append(kPadding, ' ');
  const std::string_view copy(list_of_one_.data() + 1, text.size());
  const std::size_t count = events_.size();
  if (!full_parser_.parse({list_of_one_.data(), text.size() + 2}, vocabulary_, events_)) return 0;

  ParsedEvent* event = events_.size() > count ? &events_.back() : nullptr;
  if (event != nullptr) {
    for (std::string_view* view : {&event->id, &event->args_json})
      *view = view->empty()
                  ? ""
                  : text.substr(static_cast<std::size_t>(view->data() - copy.data()), view->size());
    if (!is_read_from_text(event->phase)) event->args_json = {};
  }
  if (const std::optional<Gaps> gaps = full_parser_.last_gaps()) forms_.learn(copy, *gaps, event);
  return text.size();
}

}  // namespace warpsight::chrome
