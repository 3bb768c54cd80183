#pragma once

#include <memory>
#include <string_view>

#include "base/text.h"
#include "storage/import/text/scan/drafts.h"
#include "storage/import/text/scan/line.h"
#include "storage/import/text/scan/recent_lines.h"
#include "storage/import/text/scan/wrapper.h"
#include "storage/import/text/values/numbers.h"
#include "storage/model/diagnostics.h"

namespace warpsight::text {

inline void report_bad_value(Diagnostics& diagnostics, const BadValue& bad, Place place) {
  diagnostics.add(DiagnosticCode::Dropped, bad.what(),
                  place.describe() + ": " + valid_utf8(bad.value().substr(0, 40)));
}

// What a block makes of a line.
enum class Verdict {
  Taken,
  Passed,  // Not part of the block, which may still go on after it.
  Ended,   // Not part of the block, which is over.
};

// Reads one table or the like, line by line, after the line that started it.
class Block {
 public:
  explicit Block(Wrapper wrapper) : wrapper_(std::move(wrapper)) {}
  virtual ~Block() = default;

  // `line` is unwrapped.
  virtual Verdict read(const Line& line) = 0;
  // Called once, at the end. Returns the diagnostics of the run that the block belongs to, for
  // what report() was given.
  virtual Diagnostics& finish() = 0;
  virtual bool is_bare_header() const { return false; }

  const Wrapper& wrapper() const { return wrapper_; }
  const Diagnostics& diagnostics() const { return diagnostics_; }
  void report(DiagnosticCode code, std::string_view message, Place place) {
    diagnostics_.add(code, message, place.describe());
  }
  void report(const BadValue& bad, Place place) { report_bad_value(diagnostics_, bad, place); }

 private:
  Wrapper wrapper_;
  Diagnostics diagnostics_;
};

// What all readers of one input share.
struct Context {
  RecentLines recent;
  Drafts drafts;

  Heading heading(const Wrapper& wrapper) const { return find_heading(recent.above(wrapper)); }
};

// Knows the output of one tool, and which of its blocks make up one run. It lasts for one input.
class Tool {
 public:
  explicit Tool(Context& context) : context_(context) {}
  virtual ~Tool() = default;

  // A regular expression, without regard to case, that occurs in every line that start() needs.
  // The rarer it is in other text, the faster logs are read. In it, "~" stands for what lies
  // between two titles in a header of any layout: a unit in brackets, blanks, quotes, a separator.
  virtual std::string_view hint() const = 0;
  // The block that `line` starts, if any. `line` is still wrapped.
  virtual std::unique_ptr<Block> start(const Line& line) = 0;
  // Called after the last block has finished.
  virtual void finish() {}

 protected:
  Context& context() const { return context_; }

 private:
  Context& context_;
};

}  // namespace warpsight::text
