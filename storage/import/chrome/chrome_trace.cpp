#include "storage/import/chrome/chrome_trace.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "storage/import/chrome/dialects.h"
#include "storage/import/chrome/json_repair.h"
#include "storage/model/saved_diagnostics.h"
#include "storage/model/saved_tables.h"

namespace warpsight::chrome {
namespace {

// The members of the top-level object, on one side of its list of events.
struct Members {
  enum class Stop { AtEvents, AtClose, OutOfText, AtDamage };

  std::vector<JsonMember> list;
  std::vector<std::string> repaired;
  Stop stop = Stop::OutOfText;
};

Members read_members(JsonRepairer& repairer) {
  Members members;
  const auto stopped = [&members](Members::Stop stop) {
    members.stop = stop;
    return std::move(members);
  };
  while (true) {
    if (repairer.take(',')) continue;
    if (repairer.take('}')) return stopped(Members::Stop::AtClose);
    std::string key;
    std::string value;
    JsonRepairer::Outcome outcome = repairer.copy_key(key);
    if (outcome != JsonRepairer::Outcome::Incomplete &&
        outcome != JsonRepairer::Outcome::Hopeless) {
      if (!repairer.take(':')) {
        outcome =
            repairer.at_end() ? JsonRepairer::Outcome::Incomplete : JsonRepairer::Outcome::Hopeless;
      } else if (key == "\"traceEvents\"" && repairer.take('[')) {
        return stopped(Members::Stop::AtEvents);
      } else {
        outcome = repairer.copy_value(value);
      }
    }
    if (outcome == JsonRepairer::Outcome::Incomplete) return members;
    if (outcome == JsonRepairer::Outcome::Hopeless) return stopped(Members::Stop::AtDamage);
    if (outcome == JsonRepairer::Outcome::Repaired) members.repaired.push_back(json_unquote(key));
    members.list.push_back({json_unquote(key), without_blanks(value)});
  }
}

struct Header {
  bool is_object = false;
  Members members;
  std::string text;  // All that has been read.
  std::size_t list_start = 0;
};

// Reads on until the list of events begins. The amount read doubles, which keeps this linear.
Header read_header(Input& input) {
  Header header;
  for (std::size_t wanted = Input::kHeadSize;; wanted *= 2) {
    if (wanted > kMaxPieceBytes) throw Error("no list of events begins in its first 512 MiB");
    const std::size_t had = header.text.size();
    header.text.resize(wanted);
    header.text.resize(had + input.read(std::span(header.text).subspan(had)));
    const std::size_t start = json_start(header.text);
    JsonRepairer repairer(header.text);
    repairer.seek(start + 1);
    header.list_start = start + 1;
    if (header.text[start] == '[') return header;

    header.members = read_members(repairer);
    header.list_start = repairer.position();
    header.is_object = header.members.stop == Members::Stop::AtEvents;
    if (header.is_object) return header;
    if (find_member(header.members.list, "ph"))
      return {.text = std::move(header.text), .list_start = start};  // An event a line.
    if (header.members.stop == Members::Stop::AtClose)
      throw NotAProfile("it is JSON, but has no list of traceEvents");
    if (header.members.stop == Members::Stop::AtDamage) {
      const std::size_t key = header.text.find("\"traceEvents\"", repairer.position());
      header.list_start = header.text.find('[', key) + 1;
      header.is_object = true;
      if (header.list_start != 0) return header;
    }
    if (header.text.size() < wanted) {
      throw Error(header.is_object
                      ? "its JSON is invalid at byte " + std::to_string(repairer.position()) +
                            ", and no events follow"
                      : "it is cut off before its first event");
    }
  }
}

}  // namespace

std::size_t json_start(std::string_view text) {
  const auto is_wrapping = [](std::string_view line) {
    return line.starts_with("```") || line.starts_with("//") || line.starts_with('#');
  };
  std::size_t at = text.find_first_not_of(" \t\r\n");
  while (at != std::string_view::npos && is_wrapping(text.substr(at))) {
    at = text.find_first_not_of(" \t\r\n", text.find_first_of("\r\n", at));
  }
  return std::min(at, text.size());
}

bool is_trace(std::string_view head) {
  const std::string_view json = head.substr(json_start(head));
  if (json.empty()) return false;
  const std::string_view inside = trim(json.substr(1));
  if (json[0] == '[') return inside.starts_with('{') && contains(inside, "\"ph\"");
  if (json[0] != '{' || !inside.starts_with('"')) return false;
  const std::size_t length = json_value_length(json);
  const std::string_view object = json.substr(0, length);
  if (contains(object, "\"traceEvents\"") || contains(object, "\"ph\"")) return true;
  // Keys come in any order, so the events may lie beyond the head. Notebooks are read as text.
  return length == std::string_view::npos && !contains(object, "\"cells\"");
}

Run read_trace(Input& input, Progress& progress, std::size_t chunk_size) {
  RunBuilder builder(input.filter());
  Diagnostics& diagnostics = builder.run().diagnostics;
  Header header = read_header(input);
  const ListEnd end = read_event_list(input, header.text.substr(header.list_start),
                                      header.list_start, builder, chunk_size);

  JsonRepairer rest(end.rest);
  Members footer = header.is_object ? read_members(rest) : Members{.stop = Members::Stop::AtClose};
  // A bare list may stay open: writers rely on that to append to it.
  if (input.cut_off() || end.mid_event || footer.stop == Members::Stop::OutOfText) {
    diagnostics.add(DiagnosticCode::Truncated,
                    "The file is cut off; all whole events before the cut were read");
  } else if (end.rest.find_first_not_of(std::string_view(" \t\r\n`\0", 6), rest.position()) !=
             std::string::npos) {
    diagnostics.add(DiagnosticCode::Dropped, "Text after the list of events could not be read",
                    trim(end.rest.substr(rest.position(), 40)));
  }
  if (header.members.stop == Members::Stop::AtDamage) {
    diagnostics.add(DiagnosticCode::Dropped, "Text before the list of events could not be read");
  }
  std::vector<JsonMember> top_level;
  for (Members* members : {&header.members, &footer}) {
    std::ranges::move(members->list, std::back_inserter(top_level));
    for (const std::string& key : members->repaired) {
      diagnostics.add(DiagnosticCode::Repaired,
                      "Top-level values were invalid JSON and have been repaired", key);
    }
  }
  if (builder.is_empty() && !diagnostics.all().empty()) {
    throw Error(diagnostics.count(DiagnosticCode::Truncated) > 0
                    ? "it is cut off before its first event"
                    : "none of its events can be read. " + diagnostics.all()[0].message);
  }
  apply_dialect(builder, std::move(top_level));
  Run run = std::move(builder).finish(progress);
  if (input.filter() != nullptr &&
      (run.format == kAscendFormat || run.format == kOnnxRuntimeFormat))
    input.filter()->give_up();
  restore_diagnostics(run);
  restore_tables(run);
  return run;
}

}  // namespace warpsight::chrome
