#include "storage/import/core/nvtx_name.h"

#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

// Whether `text` is a JSON array that holds only sizes and arrays like itself.
bool is_nested_sizes(std::string_view text) {
  enum class Next { ValueOrClose, Value, CommaOrClose };
  Next next = Next::Value;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == ' ') continue;
    if (depth == 0 && (at > 0 || c != '[')) return false;
    if (c == '[' && next != Next::CommaOrClose) {
      ++depth;
      next = Next::ValueOrClose;
    } else if (c == ']' && next != Next::Value) {
      --depth;
      next = Next::CommaOrClose;
    } else if (c == ',' && next == Next::CommaOrClose) {
      next = Next::Value;
    } else if (c >= '0' && c <= '9' && next != Next::CommaOrClose) {
      while (c != '0' && at + 1 < text.size() && text[at + 1] >= '0' && text[at + 1] <= '9') ++at;
      next = Next::CommaOrClose;
    } else {
      return false;
    }
  }
  return depth == 0;
}

// Takes `key` and the digits after it off the end of `text`. Negative if it does not end so.
[[gnu::always_inline]] inline std::int64_t take_id(std::string_view& text, std::string_view key) {
  constexpr std::size_t kMostDigits = 18;
  std::size_t first = text.size();
  while (first > 0 && is_digit(text[first - 1])) --first;
  if (first == text.size() || text.size() - first > kMostDigits || first <= key.size() ||
      text.substr(first - key.size(), key.size()) != key)
    return -1;
  std::int64_t number = 0;
  for (const char digit : text.substr(first)) number = 10 * number + (digit - '0');
  text = text.substr(0, first - key.size());
  return number;
}

// Moves the last ", KEY = VALUE" out of the name, if it is one of PyTorch's.
bool take_suffix(NvtxName& parts) {
  const std::size_t equals = parts.name.rfind('=');
  if (equals == std::string_view::npos) return false;
  const std::size_t comma = parts.name.rfind(", ", equals);
  if (comma == std::string_view::npos || comma == 0) return false;
  const std::string_view key = trim(parts.name.substr(comma + 2, equals - comma - 2));
  const std::string_view value = trim(parts.name.substr(equals + 1));
  const std::optional<std::int64_t> number = parse_integer(value);
  if ((key == "seq" || key == "stashed seq") && number) {
    parts.sequence = number;
  } else if (key == "op_id" && number) {
    parts.op_id = number;
  } else if (key == "sizes" && value.starts_with('[')) {
    parts.sizes = value;
  } else if (key == "input_op_ids" && value.starts_with('[')) {
    parts.input_op_ids = value;
  } else {
    return false;
  }
  parts.name = parts.name.substr(0, comma);
  return true;
}

}  // namespace

void NvtxName::write_args(ArgsWriter& args) const {
  if (sequence) append_args(args, AutogradArgs{sequence});
  if (op_id) args.id("op_id", *op_id);
  if (!sizes.empty()) {
    const JsonList shapes{is_nested_sizes(sizes) ? std::string(sizes) : json_quote(sizes)};
    append_args(args, InputArgs{.shapes = shapes});
  }
  if (!input_op_ids.empty()) args.text("input_op_ids", input_op_ids);
}

std::string_view take_nvtx_ids(std::string_view text, std::array<std::int64_t, 2>& ids) {
  std::string_view name = text;
  const std::int64_t op_id = take_id(name, ", op_id = ");
  const std::int64_t sequence = take_id(name, ", seq = ");
  if (name.size() == text.size() || name.find('=') != std::string_view::npos) return text;
  ids = {sequence, op_id};
  return name;
}

NvtxName split_nvtx_name(std::string_view text) {
  NvtxName parts{.name = text};
  while (take_suffix(parts)) continue;
  return parts;
}

}  // namespace warpsight
