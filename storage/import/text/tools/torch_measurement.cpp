// What torch.utils.benchmark prints for one Measurement:
//
//   <torch.utils.benchmark.utils.common.Measurement object at 0x7f00>
//   title, on one line or several
//   setup: code, on one line or several
//     Median: 3.20 ms                     (only "3.20 ms" for a single measurement)
//     IQR:    0.16 ms (3.11 to 3.27)      (absent below four measurements)
//     31 measurements, 100 runs per measurement, 1 thread

#include <map>
#include <set>
#include <utility>

#include "storage/import/text/tools/tools.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/units.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

constexpr std::string_view kCaption = "caption";

// The measurements that one process has printed so far.
struct Series {
  Draft* draft = nullptr;
  std::set<std::string> titles;
};

class MeasurementBlock final : public Block {
 public:
  MeasurementBlock(Wrapper wrapped, Place start, Context& context, Series& series)
      : Block(std::move(wrapped)), start_(start), drafts_(context.drafts), series_(series) {
    const std::vector<std::string_view> above = context.recent.above(wrapper());
    heading_ = find_heading(above);
    const std::size_t nearest = !above.empty() && above[0].empty() ? 1 : 0;
    if (nearest < above.size() && could_be_label(above[nearest]))
      caption_ = strip(above[nearest], " -:#=");
  }

  // For a block whose first line is gone, as when a web page took it for a tag.
  void begin_at_median(const Line& line) {
    has_first_line_ = false;
    measurement_.label = std::exchange(caption_, {});
    read(line);
  }

  Verdict read(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text.empty()) return Verdict::Passed;
    try {
      return has_time_ ? read_statistics(text) : read_head(text);
    } catch (const BadValue& bad) {
      report(bad, line.place);
      is_bad_ = true;
      return Verdict::Ended;
    }
  }

  Diagnostics& finish() override {
    // A "Median:" with nothing around it could be any program's.
    const bool is_whole = has_time_ && !is_bad_ && (has_first_line_ || has_counts_);
    if (!is_whole && !has_first_line_) return ignored_;
    if (!has_time_ && !is_bad_)
      report(DiagnosticCode::Dropped, "Measurements have no time", start_);
    // The same benchmark again under a new heading is the other side of a comparison.
    if (!series_.draft || (heading_.is_marked && series_.titles.contains(measurement_.label))) {
      series_ = {&drafts_.add("torch-benchmark", wrapper(), heading_)};
    }
    if (is_whole) {
      series_.titles.insert(measurement_.label);
      add_attribute(kCaption, caption_);
      add_attribute("setup", trim(setup_.value_or("")));
      series_.draft->run.measurements.push_back(std::move(measurement_));
    }
    return series_.draft->run.diagnostics;
  }

 private:
  Verdict read_head(std::string_view text) {
    constexpr int kMostLines = 200;
    static const Pattern time(R"(^(?:Median: *)?(\d[\d.,]* ?(?:n|u|µ|μ|\xEF\xBF\xBD|m)?s)$)");
    if (const auto found = time.find(text)) {
      measurement_.median = *read_time((*found)[1], "", style_);
      has_time_ = true;
      return Verdict::Taken;
    }
    if (++head_lines_ > kMostLines || contains(text, "Measurement object at"))
      return Verdict::Ended;
    if (setup_) {
      *setup_ += "\n" + std::string(text);
    } else if (text.starts_with("setup:")) {
      setup_ = text.substr(text.find(':') + 1);
    } else if (text != "stmt:") {
      measurement_.label += (measurement_.label.empty() ? "" : " | ") + std::string(text);
    }
    return Verdict::Passed;  // If the block was cut off, this line may start another.
  }

  Verdict read_statistics(std::string_view text) {
    static const Pattern iqr(R"(^IQR: *(\d[\d.,]* ?[^\s(]+) *(?:\((.*)\))?)");
    static const Pattern counts(R"(^(\d+) measurements?, (\d+) runs[a-z ]*, (\d+) thread)");
    if (const auto spread = iqr.find(text)) {
      measurement_.iqr = read_time((*spread)[1], "", style_);
      add_attribute("quartiles", (*spread)[2]);
    } else if (const auto found = counts.find(text)) {
      has_counts_ = true;
      add_attribute("measurements", (*found)[1]);
      add_attribute("runs per measurement", (*found)[2]);
      add_attribute("threads", (*found)[3]);
    } else if (text.starts_with("WARNING: Interquartile")) {
      add_attribute("warning", text.substr(text.find(' ') + 1));
    } else if (!starts_with_any(text, "This suggests|This could indicate")) {
      return Verdict::Ended;
    }
    return Verdict::Taken;
  }

  void add_attribute(std::string_view name, std::string_view text) {
    if (!text.empty()) measurement_.attributes.push_back({std::string(name), std::string(text)});
  }

  Place start_;
  Drafts& drafts_;
  Series& series_;
  Heading heading_;
  std::string caption_;  // The line right above the block.
  std::optional<std::string> setup_;
  Measurement measurement_;
  NumberStyle style_;
  Diagnostics ignored_;
  int head_lines_ = 0;
  bool has_first_line_ = true;
  bool has_time_ = false;
  bool has_counts_ = false;
  bool is_bad_ = false;
};

// Where one statement was timed under several conditions, only the captions tell them apart.
void add_captions_to_repeated_labels(std::vector<Measurement>& measurements) {
  std::map<std::string, int> uses;
  for (const Measurement& measurement : measurements) ++uses[measurement.label];
  for (Measurement& measurement : measurements) {
    if (uses[measurement.label] == 1 && !measurement.label.empty()) continue;
    for (const Attribute& attribute : measurement.attributes) {
      if (attribute.name != kCaption) continue;
      measurement.label =
          attribute.text + (measurement.label.empty() ? "" : ": ") + measurement.label;
    }
  }
}

class Measurements final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override {
    return R"(measurement object at|median: +[\d.,]+ \S{1,3} *(?:\|[ |]*)?$)";
  }

  std::unique_ptr<Block> start(const Line& line) override {
    static const Pattern first(R"(\[?<torch\.utils\.\S*Measurement object at|(Median: ))");
    const auto found = first.find(line.text);
    if (!found) return nullptr;
    const std::string_view prefix = in_front_of((*found)[0], line.text);
    const Wrapper wrapper(prefix);
    auto block = std::make_unique<MeasurementBlock>(wrapper, line.place, context(),
                                                    series_[wrapper.speaker()]);
    if (!(*found)[1].empty()) {
      block->begin_at_median({without_closing_pipes(line.text.substr(prefix.size())), line.place});
    }
    return block;
  }

  void finish() override {
    for (Draft& draft : context().drafts.all())
      add_captions_to_repeated_labels(draft.run.measurements);
  }

 private:
  std::map<std::string, Series> series_;
};

}  // namespace

std::unique_ptr<Tool> make_torch_measurements(Context& context) {
  return std::make_unique<Measurements>(context);
}

}  // namespace warpsight::text
