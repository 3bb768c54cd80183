// What trtexec prints with --dumpProfile. Before TensorRT 8.6 the layer's name comes first.
//
//   [I] === Profile (3449 iterations ) ===
//   [I]    Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer
//   [I]      130.88       0.0379       0.0377       5.7   Conv_2 + Relu_3

#include "storage/import/text/tools/tools.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

struct LayerColumns {
  bool name_is_first = false;
  bool has_median = false;
  std::int64_t inferences = 0;  // 0 if unknown.
};

// As for its JSON, the times are those of one inference.
class LayerTable final : public Block {
 public:
  LayerTable(const Wrapper& around, const LayerColumns& columns, Context& context)
      : Block(around),
        columns_(columns),
        run_(context.drafts.add("trtexec-profile", around, context.heading(around)).run) {}

  Verdict read(const Line& line) override {
    const std::vector<std::string_view> words = split_words(line.text);
    const std::size_t figures = columns_.has_median ? 4 : 3;
    if (has_total_ || words.empty() || is_fence(line.text)) return Verdict::Ended;
    if (words.size() <= figures) return Verdict::Passed;
    const std::size_t first = columns_.name_is_first ? words.size() - figures : 0;
    std::array<MaybeNanos, 4> times;
    for (std::size_t i = 0; i < figures; ++i) {
      times[i] = parse_scaled(words[first + i], 6);
      if (times[i] >= 0 && times[i] <= kMaxDuration) continue;
      if (i == 0) return Verdict::Passed;
      report(DiagnosticCode::Dropped, "Layers have no readable time", line.place);
      return Verdict::Taken;
    }
    // Older releases print the mean with only two decimals.
    const Nanos mean = columns_.inferences > 0 ? *times[0] / columns_.inferences : *times[1];
    const std::string_view name = columns_.name_is_first ? spanning(words[0], words[first - 1])
                                                         : spanning(words[figures], words.back());
    has_total_ = name == "Total";
    if (has_total_) {
      run_.summary.gpu_time = mean;
    } else {
      run_.summary.rows.push_back({.name = valid_utf8(name),
                                   .kind = Kind::Kernel,
                                   .calls = 1,
                                   .gpu_self = mean,
                                   .gpu_total = mean,
                                   .median = columns_.has_median ? times[2] : std::nullopt});
    }
    return Verdict::Taken;
  }

  Diagnostics& finish() override {
    if (run_.summary.rows.empty()) return run_.diagnostics;
    run_.diagnostics.add(DiagnosticCode::Note,
                         "Times are those of one inference, as the mean of all");
    if (!has_total_)
      run_.diagnostics.add(DiagnosticCode::Truncated,
                           "The table ends before its total, so layers may be missing");
    return run_.diagnostics;
  }

 private:
  LayerColumns columns_;
  Run& run_;
  bool has_total_ = false;
};

class TrtexecLog final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override {
    return R"(=== Profile \(|Avg\.(?:\(ms\)| Time \(ms\)))";
  }

  std::unique_ptr<Block> start(const Line& line) override {
    static const Pattern title(R"(=== Profile \((\d+) iterations)");
    static const Pattern header(
        R"((Layer +Time \(ms\) +Avg\. Time \(ms\))|Time\(ms\) +Avg\.\(ms\) .* Layer)");
    if (const auto found = title.find(line.text))
      inferences_ = parse_integer((*found)[1]).value_or(0);
    const auto found = header.find(line.text);
    if (!found) return nullptr;
    const LayerColumns columns{!(*found)[1].empty(), contains(line.text, "Median"),
                               std::exchange(inferences_, 0)};
    return std::make_unique<LayerTable>(Wrapper(in_front_of((*found)[0], line.text)), columns,
                                        context());
  }

 private:
  std::int64_t inferences_ = 0;  // From the title above the header.
};

}  // namespace

std::unique_ptr<Tool> make_trtexec_log(Context& context) {
  return std::make_unique<TrtexecLog>(context);
}

}  // namespace warpsight::text
