#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "storage/import/text/scan/line.h"

namespace warpsight::text {

// Cuts bytes that come in chunks into clean lines. LF, CRLF and a bare CR all end a line.
class LineSplitter {
 public:
  // More of one line is passed over, which bounds the memory that any input takes.
  static constexpr std::size_t kMaxLine = std::size_t{4} << 20;

  using Sink = std::function<void(const Line&)>;

  explicit LineSplitter(Sink sink, std::int64_t cell = 0)
      : sink_(std::move(sink)), place_{1, cell} {}

  void feed(std::string_view chunk);
  void finish();

 private:
  void keep(std::string_view part);
  void emit(std::string_view tail);

  Sink sink_;
  Place place_;
  std::string unfinished_;
  std::string cleaned_;
  bool after_cr_ = false;
  // Progress bars end in a bare CR, which editors count as a line only if the file has no LF.
  bool has_lf_ = false;
};

}  // namespace warpsight::text
