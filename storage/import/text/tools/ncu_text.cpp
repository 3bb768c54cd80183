#include "storage/import/text/tools/ncu_text.h"

#include "storage/import/text/values/units.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

struct NameAndUnit {
  std::string_view name;
  std::string_view unit;
};

// The unit may be absent, and a single blank may be all that sets it apart from the name.
NameAndUnit split_unit(std::string_view text) {
  const std::size_t blank = text.find_last_of(" \t");
  if (blank == std::string_view::npos) return {text};
  const std::string_view name = trim(text.substr(0, blank));
  const std::string_view last = text.substr(blank + 1);
  const bool stands_apart = name.size() < blank || text[blank] == '\t';
  // "Waves Per SM" ends in a word that is also a unit.
  const bool is_unit =
      stands_apart || is_metric_unit(last) || contains(name, "__") || name.ends_with("SMs");
  return is_unit ? NameAndUnit{name, last} : NameAndUnit{text};
}

// A value can be several words: "(!) n/a", "NVIDIA L4", "12 717".
std::string_view last_value(std::string_view row) {
  const std::vector<std::string_view> pieces = split_at_gaps(row);
  const std::vector<std::string_view> words = split_words(pieces.back());
  if (pieces.size() > 1) {
    const bool has_unit = words.size() > 1 && (is_metric_unit(words[0]) || words[0] == "SM");
    return spanning(words[has_unit ? 1 : 0], words.back());
  }
  std::size_t first = words.size() - 1;
  if (first > 0 && is_one_of(words[first - 1], "(!)|no")) --first;
  while (first > 1 && split_quantity(spanning(words[first - 1], words.back())) &&
         is_digit(words[first][0]))
    --first;
  return spanning(words[first], words.back());
}

class KernelSections final : public Block {
 public:
  KernelSections(Wrapper wrapped, NcuReport& report) : Block(std::move(wrapped)), report_(report) {}

  Verdict read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text.empty()) {
      if (state_ == State::InAdvice) state_ = State::Outside;
      may_be_prose_ = true;
      return Verdict::Passed;
    }
    if (contains_any(text, ", Context |, Invocations |==PROF==")) return Verdict::Ended;
    const bool taken = read_structure(text, line.place) || read_content(text, line.place);
    may_be_prose_ = text.starts_with("Section: ");
    other_lines_ = taken ? 0 : other_lines_ + 1;
    if (taken) return Verdict::Taken;
    // Before the first table, NVTX ranges and call stacks can take many lines.
    return is_fence(text) || other_lines_ > (has_table_ ? 10 : 200) ? Verdict::Ended
                                                                    : Verdict::Passed;
  }

  Diagnostics& finish() override { return report_.draft().run.diagnostics; }

 private:
  enum class State { Outside, AboveRows, InRows, InAdvice };

  bool read_structure(std::string_view text, Place place) {
    if (text.starts_with("Section: ")) {
      section_ = trim(text.substr(text.find(' ')));
      state_ = State::AboveRows;
    } else if (text.starts_with("Metric Name")) {
      has_extremes_ = contains(text, "Minimum");
      state_ = State::AboveRows;
    } else if (is_rule(text) && split_words(text).size() > 1) {
      state_ = state_ == State::InRows ? State::Outside : State::AboveRows;
    } else if (starts_with_any(text, "OPT |INF |WRN |ERR ")) {
      report_.add(section_, text.substr(0, 3), "", trim(text.substr(3)), place);
      state_ = State::InAdvice;
    } else {
      return false;
    }
    return true;
  }

  bool read_content(std::string_view text, Place place) {
    if (state_ == State::Outside || is_fence(text)) return false;
    // Rules also set one piece of advice apart from the next.
    if (is_rule(text)) {
      if (state_ != State::AboveRows) state_ = State::Outside;
      return true;
    }
    if (state_ == State::InAdvice) {
      report_.continue_value(text);
      return true;
    }
    if (is_ellipsis(text)) {
      report(DiagnosticCode::RowsCut, "Rows were left out of the table", place);
    } else if (!read_row(text, place)) {
      if (may_be_prose_) {
        state_ = State::Outside;
      } else {
        report(DiagnosticCode::Dropped, "Rows are not a metric's name, unit and value", place);
      }
      return false;
    }
    state_ = State::InRows;
    has_table_ = true;
    return true;
  }

  bool read_row(std::string_view text, Place place) {
    std::vector<std::string_view> values;  // From the right: the average, then the extremes.
    for (std::string_view rest = text; values.size() < (has_extremes_ ? 3U : 1U);) {
      values.push_back(has_extremes_ ? split_words(rest).back() : last_value(rest));
      rest = trim(in_front_of(values.back(), rest));
      if (rest.empty()) return false;
    }
    const auto [name, unit] = split_unit(trim(in_front_of(values.back(), text)));
    const bool is_text = !split_quantity(values[0]);
    const bool is_prose = may_be_prose_ && split_at_gaps(text).size() == 1;
    if (is_text && (is_prose || is_metric_unit(values[0]) || split_at_gaps(name).size() > 1))
      return false;
    report_.add(section_, name, unit, values[0], place);
    if (!has_extremes_ || values[1] == values[2]) return true;
    report_.add(section_, std::string(name) + " (min)", unit, values[2], place);
    report_.add(section_, std::string(name) + " (max)", unit, values[1], place);
    return true;
  }

  NcuReport& report_;
  std::string section_;
  State state_ = State::Outside;
  bool has_extremes_ = false;
  bool has_table_ = false;
  bool may_be_prose_ = false;  // After a blank line or a title, since rules may have been cut away.
  int other_lines_ = 0;
};

}  // namespace

std::unique_ptr<Block> make_ncu_text(Wrapper wrapper, NcuReport& report, std::string_view header) {
  auto block = std::make_unique<KernelSections>(std::move(wrapper), report);
  block->read({header});
  return block;
}

}  // namespace warpsight::text
