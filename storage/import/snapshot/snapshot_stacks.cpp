#include "storage/import/snapshot/snapshot_stacks.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace warpsight::pickle {
namespace {

constexpr std::size_t kMostFramesRead = 1024;
constexpr std::size_t kLongestPart = 400;

bool is_python_file(std::string_view file) {
  return file.ends_with(".py") || file.ends_with(".ipynb") || file.starts_with('<');
}

// "aten::add" for "at::_ops::add_Tensor::call(...)". Empty for a frame that is no op.
std::string op_in_frame(std::string_view name) {
  const auto between = [name](std::string_view before, std::string_view after) {
    const std::size_t end = name.starts_with(before) ? name.find(after, before.size()) : 0;
    return end == 0 || end == std::string_view::npos
               ? std::string_view()
               : name.substr(before.size(), end - before.size());
  };
  if (std::string_view op = between("at::_ops::", "::call("); !op.empty()) {
    // The overload follows. Most are named after a type.
    const auto capital = std::ranges::find_if(op, [](char c) { return c >= 'A' && c <= 'Z'; });
    if (capital - op.begin() > 1 && capital[-1] == '_') op = {op.begin(), capital - 1};
    for (const std::string_view overload : {"_memory_format", "_dim", "_dtype_layout", "_dtype"}) {
      if (op.ends_with(overload)) op.remove_suffix(overload.size());
    }
    return "aten::" + std::string(op);
  }
  if (const auto node = between("torch::autograd::generated::", "::apply("); !node.empty())
    return std::string(node);
  if (name.starts_with("torch::autograd::AccumulateGrad::apply("))
    return "torch::autograd::AccumulateGrad";
  return name.starts_with("torch::autograd::Engine::evaluate_function(")
             ? "autograd::engine::evaluate_function"
             : "";
}

}  // namespace

std::optional<FrameId> SnapshotStacks::frame_of(Value frame, bool keeps_all) {
  const std::array parts = {store_.at(frame, name_), store_.at(frame, file_),
                            store_.at(frame, line_), Value(Value::Is::Integer, keeps_all ? 1 : 0)};
  const std::size_t index = index_of(frame_keys_.intern(Items(parts).bytes()));
  if (index < frames_.size()) return frames_[index];
  const std::string name = valid_utf8(store_.text(parts[0]).substr(0, kLongestPart));
  const std::string_view file = store_.text(parts[1]);
  std::optional<FrameId>& made = frames_.emplace_back();
  if (is_python_file(file)) {
    const std::string end =
        valid_utf8(file.substr(file.size() - std::min(file.size(), kLongestPart)));
    made = stacks_.intern({name, end, parts[2].integer().value_or(0)});
  } else if (const std::string shown = keeps_all ? name : op_in_frame(name); !shown.empty()) {
    made = stacks_.intern(StackFrame{shown});
  }
  return made;
}

CallSiteId SnapshotStacks::read(Items frames, bool keeps_all) {
  CallSiteId site = kNoCallSite;
  for (std::size_t i = std::min(frames.size(), kMostFramesRead); i-- > 0;) {
    if (const std::optional<FrameId> frame = frame_of(frames[i], keeps_all))
      site = stacks_.intern(CallSite{*frame, site});
  }
  return site;
}

CallSiteId SnapshotStacks::of(Value frames) {
  const std::size_t content = store_.content_of(frames);
  if (content >= of_content_.size()) of_content_.resize(content + 1);
  if (const std::optional<CallSiteId> known = of_content_[content]) return *known;
  const Items items = store_.items(frames);
  CallSiteId site = read(items, false);
  if (site == kNoCallSite) site = read(items, true);
  of_content_[content] = site;
  return site;
}

}  // namespace warpsight::pickle
