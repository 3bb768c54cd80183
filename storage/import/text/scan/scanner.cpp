#include "storage/import/text/scan/scanner.h"

#include <string>

#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

constexpr std::size_t kShortestStart = 9;
constexpr std::size_t kMostOpenBlocks = 256;
// A block is given up after so many lines that belong to no block.
constexpr int kMostLinesMissed = 200;

std::string expanded_hint(const Tool& tool) {
  std::string expanded;
  for (const char c : tool.hint()) {
    expanded += c == '~' ? R"((?: ?[(\[][^ )\]]{1,8}[)\]])?[\s,;|"*`]+)" : std::string(1, c);
  }
  return expanded;
}

std::string any_hint_of(const std::vector<std::unique_ptr<Tool>>& tools) {
  std::string any;
  for (const auto& tool : tools) any += (any.empty() ? "(?i)" : "|") + expanded_hint(*tool);
  return any;
}

}  // namespace

Scanner::Scanner(Context& context, std::vector<std::unique_ptr<Tool>> tools)
    : context_(context), tools_(std::move(tools)), any_hint_(any_hint_of(tools_)) {
  for (const auto& tool : tools_) {
    hints_.push_back(std::make_unique<Pattern>("(?i)" + expanded_hint(*tool)));
  }
}

void Scanner::read(const Line& line) {
  bool taken = !open_.empty() && offer(line);
  if (!taken && line.text.size() >= kShortestStart && any_hint_.occurs_in(line.text)) {
    if (read_escaped_lines(line)) return;
    taken = start_block(line);
  }
  context_.recent.add(line.text, taken);
}

void Scanner::finish() {
  while (!open_.empty()) close(open_.front());
  for (const auto& tool : tools_) tool->finish();
}

// The block with the longest wrapper that fits. Failing that, the newest whose wrapper has not been
// seen again: a logger puts its prefix on the first line of a message only.
Scanner::Open* Scanner::owner_of(std::string_view line) {
  Open* fitting = nullptr;
  Open* unconfirmed = nullptr;
  for (Open& open : open_) {
    const Wrapper& wrapper = open.block->wrapper();
    if (wrapper.unwrap(line)) {
      if (!fitting || wrapper.size() >= fitting->block->wrapper().size()) fitting = &open;
    } else if (!open.saw_wrapper && !wrapper.is_from_another(line)) {
      unconfirmed = &open;
    }
  }
  return fitting ? fitting : unconfirmed;
}

bool Scanner::offer(const Line& line) {
  Open* owner = owner_of(line.text);
  if (!owner) {
    note_unowned(line);
    return false;
  }
  const auto inside = owner->block->wrapper().unwrap(line.text);
  owner->saw_wrapper = owner->saw_wrapper || inside;
  owner->lines_missed = 0;
  const Verdict verdict = owner->block->read({inside.value_or(line.text), line.place});
  if (verdict == Verdict::Ended) close(*owner);
  return verdict == Verdict::Taken;
}

void Scanner::note_unowned(const Line& line) {
  constexpr int kNear = 3;
  constexpr std::size_t kNumbersInARow = 4;
  Open& newest = open_.back();
  if (newest.lines_missed < kNear && longest_run_of_numbers(line.text) >= kNumbersInARow) {
    newest.block->report(DiagnosticCode::Dropped, "Rows do not begin as their table's header does",
                         line.place);
    newest.lines_missed = 0;
  } else if (++newest.lines_missed > kMostLinesMissed) {
    close(newest);
  }
}

bool Scanner::start_block(const Line& line) {
  for (std::size_t i = 0; i < tools_.size(); ++i) {
    std::unique_ptr<Block> block =
        hints_[i]->occurs_in(line.text) ? tools_[i]->start(line) : nullptr;
    if (!block) continue;
    // One process prints one block at a time.
    for (std::size_t at = open_.size(); at-- > 0;) {
      const Wrapper& older = open_[at].block->wrapper();
      if (older.empty() || !older.may_interleave_with(block->wrapper())) close(open_[at]);
    }
    if (open_.size() == kMostOpenBlocks) close(open_.front());
    open_.push_back({std::move(block), line.place});
    return true;
  }
  return false;
}

// A table that was shown as a Python or JSON string is one line with "\n" in it.
bool Scanner::read_escaped_lines(const Line& line) {
  std::string_view rest = line.text;
  if (!contains_any(rest, R"(--\n|--  \n)")) return false;
  for (std::size_t end = rest.find("\\n"); end != std::string_view::npos; end = rest.find("\\n")) {
    read({rest.substr(0, end), line.place});
    rest.remove_prefix(end + 2);
  }
  read({rest, line.place});
  return true;
}

void Scanner::close(const Open& open) {
  Diagnostics& of_run = open.block->finish();
  for (const Diagnostic& diagnostic : open.block->diagnostics().all()) of_run.add(diagnostic);
  if (open.block->is_bare_header()) context_.drafts.note_unread(open.start, "a table with no rows");
  open_.erase(open_.begin() + (&open - open_.data()));
}

}  // namespace warpsight::text
