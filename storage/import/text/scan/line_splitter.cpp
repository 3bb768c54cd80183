#include "storage/import/text/scan/line_splitter.h"

#include <algorithm>

#include "storage/import/text/scan/clean.h"

namespace warpsight::text {

void LineSplitter::feed(std::string_view chunk) {
  const auto next = [&](char end, std::size_t from) {
    return std::min(chunk.find(end, from), chunk.size());
  };
  // Each search resumes only once its find is used up, so that no byte is searched twice.
  std::size_t lf = next('\n', 0);
  std::size_t cr = next('\r', 0);
  has_lf_ = has_lf_ || lf < chunk.size();
  std::size_t at = 0;
  for (std::size_t end = std::min(lf, cr); end < chunk.size(); end = std::min(lf, cr)) {
    const bool is_lf = end == lf;
    const bool is_empty = end == at && unfinished_.empty();
    // Nothing stands between the two halves of CRLF, or of the CR CR LF of a double conversion.
    if (!(after_cr_ && is_empty && has_lf_)) emit(chunk.substr(at, end - at));
    if (is_lf || !has_lf_) ++place_.line;
    after_cr_ = !is_lf;
    at = end + 1;
    (is_lf ? lf : cr) = next(chunk[end], at);
  }
  keep(chunk.substr(at));
}

void LineSplitter::finish() {
  if (!unfinished_.empty()) emit({});
}

void LineSplitter::keep(std::string_view part) {
  unfinished_ += part.substr(0, kMaxLine - unfinished_.size());
}

void LineSplitter::emit(std::string_view tail) {
  if (!unfinished_.empty()) {
    keep(tail);
    tail = unfinished_;
  }
  sink_({clean_line(tail, cleaned_), place_});
  unfinished_.clear();
}

}  // namespace warpsight::text
