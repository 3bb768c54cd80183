#include "storage/model/stacks.h"

#include "base/text.h"

namespace warpsight {

StackFrame parse_frame(std::string_view text) {
  constexpr std::string_view kAfterLine = "): ";
  const std::size_t close = text.find(kAfterLine);
  const std::size_t open = text.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos || open == 0) return {text};
  const std::string_view digits = text.substr(open + 1, close - open - 1);
  const std::optional<std::int64_t> line = parse_integer(digits);
  if (!line || std::to_string(*line) != digits) return {text};
  return {text.substr(close + kAfterLine.size()), text.substr(0, open), *line};
}

FrameId Stacks::intern(const StackFrame& frame) {
  std::string written(frame.file);
  if (!written.empty()) written.append("(").append(std::to_string(frame.line)).append("): ");
  const std::size_t index = index_of(texts_.intern(written.append(frame.function)));
  if (index == frames_.size())
    frames_.push_back({frame.function.size(), frame.file.size(), frame.line});
  return id_at<FrameId>(index);
}

CallSiteId Stacks::intern(CallSite site) {
  static_assert(sizeof site == sizeof site.frame + sizeof site.parent, "a key has no padding");
  const std::size_t index =
      index_of(site_keys_.intern({reinterpret_cast<const char*>(&site), sizeof site}));
  if (index == sites_.size()) sites_.push_back(site);
  return id_at<CallSiteId>(index);
}

CallSiteId Stacks::parse(std::string_view stack) {
  CallSiteId site = kNoCallSite;
  while (!stack.empty()) {
    std::size_t start = stack.size();
    while (start > 0 && stack[start - 1] != ';' && stack[start - 1] != '\n') --start;
    if (const std::string_view line = trim(stack.substr(start)); !line.empty())
      site = intern(CallSite{intern(parse_frame(line)), site});
    stack = stack.substr(0, start == 0 ? 0 : start - 1);
  }
  return site;
}

StackFrame Stacks::operator[](FrameId frame) const {
  const Parts& parts = frames_[index_of(frame)];
  const std::string_view whole = text(frame);
  return {whole.substr(whole.size() - parts.function_size), whole.substr(0, parts.file_size),
          parts.line};
}

std::vector<std::string> Stacks::frames(CallSiteId site, std::size_t most) const {
  std::vector<std::string> lines;
  for (; site != kNoCallSite && lines.size() < most; site = (*this)[site].parent)
    lines.emplace_back(text((*this)[site].frame));
  return lines;
}

}  // namespace warpsight
