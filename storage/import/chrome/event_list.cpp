#include "storage/import/chrome/event_list.h"

#include "base/json_members.h"
#include "base/text.h"
#include "storage/import/chrome/json_repair.h"

namespace warpsight::chrome {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// Lists inside arguments also hold objects, but those have no phase.
bool opens_event(std::string_view text, std::size_t brace) {
  const std::string_view window = text.substr(brace, 2048);
  return contains(window.substr(0, json_value_length(window)), "\"ph\"");
}

// What stands before `brace`, blanks aside.
char before(std::string_view text, std::size_t brace) {
  const std::size_t at = brace == 0 ? kNone : text.find_last_not_of(" \t\r\n", brace - 1);
  return at == kNone ? '\0' : text[at];
}

bool follows_element(std::string_view text, std::size_t brace) {
  const char previous = before(text, brace);
  return previous == ',' || previous == '}';
}

std::size_t next_event_start(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('{', from); at != kNone; at = text.find('{', at + 1)) {
    if (before(text, at) != ':' && opens_event(text, at)) return at;
  }
  return kNone;
}

// A string that is never closed runs on through later events. If each of those could do the same,
// the work would be quadratic, so they may read only as far as the next event.
JsonRepairer::Outcome copy_event(std::string_view text, JsonRepairer& repairer, std::string& out) {
  if (repairer.peek() != '{') return JsonRepairer::Outcome::Hopeless;
  const std::size_t at = repairer.position();
  const std::size_t next = at < repairer.failed_at() ? next_event_start(text, at + 1) : kNone;
  if (next == kNone) return repairer.copy_value(out);
  JsonRepairer confined(text.substr(at, next - at));
  const JsonRepairer::Outcome outcome = confined.copy_value(out);
  repairer.seek(at + confined.position());
  return outcome == JsonRepairer::Outcome::Incomplete ? JsonRepairer::Outcome::Hopeless : outcome;
}

}  // namespace

std::size_t last_event_start(std::string_view text) {
  for (std::size_t at = text.rfind('{'); at != kNone && at > 0; at = text.rfind('{', at - 1)) {
    if (follows_element(text, at) && opens_event(text, at)) return at;
  }
  return kNone;
}

MendedEvents mend_events(std::string_view text, bool is_last, std::string& out) {
  MendedEvents result;
  JsonRepairer repairer(text);
  out += '[';
  bool after_event = false;
  while (true) {
    int commas = 0;
    while (repairer.take(',')) ++commas;
    const std::size_t at = result.consumed = repairer.position();
    if (repairer.at_end()) break;
    if (repairer.take(']')) {
      if (commas > 0) result.repaired.push_back(at);
      result.consumed = repairer.position();
      result.list_ended = true;
      break;
    }
    const JsonRepairer::Outcome outcome = copy_event(text, repairer, out);
    if (outcome == JsonRepairer::Outcome::Clean || outcome == JsonRepairer::Outcome::Repaired) {
      if (outcome == JsonRepairer::Outcome::Repaired || (after_event && commas != 1))
        result.repaired.push_back(at);
      out += ',';
      after_event = true;
      continue;
    }
    if (outcome == JsonRepairer::Outcome::Incomplete) break;
    const std::size_t resume = next_event_start(text, at + 1);
    if (resume == kNone && !is_last) break;
    result.unreadable.push_back(at);
    repairer.seek(resume == kNone ? text.size() : resume);
    after_event = false;
  }
  if (out.back() == ',') out.pop_back();
  out += ']';
  return result;
}

}  // namespace warpsight::chrome
