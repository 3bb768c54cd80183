#include "storage/import/unreadable.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/shell_word.h"
#include "base/text.h"

namespace warpsight {
namespace {

using namespace std::string_view_literals;

// Zero bytes do not count, because a log that was being written when its machine died has runs of
// them. About a tenth of the other bytes of compressed data or machine code are control codes.
bool is_binary(std::string_view head) {
  const auto is_foreign_to_text = [](char c) {
    return c > '\0' && c < ' ' && !contains("\a\b\t\n\v\f\r\x1b", {&c, 1});
  };
  const auto not_zero = std::ssize(head) - std::ranges::count(head, '\0');
  return not_zero == 0 || std::ranges::count_if(head, is_foreign_to_text) * 25 > not_zero;
}

// Takes field 1 of a protobuf message off `bytes`, or as much of it as they hold.
std::optional<std::string_view> take_first_field(std::string_view& bytes) {
  if (!bytes.starts_with('\x0a')) return std::nullopt;
  std::size_t length = 0;
  for (std::size_t at = 1; at < std::min<std::size_t>(bytes.size(), 6); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    length |= std::size_t{byte & 0x7FU} << 7 * (at - 1);
    if (byte >= 0x80) continue;
    const std::string_view field = bytes.substr(at + 1, length);
    bytes.remove_prefix(at + 1 + field.size());
    return field;
  }
  return std::nullopt;
}

// A list of planes, each of which begins with its number and its name.
bool is_xplane(std::string_view head) {
  const std::string_view plane = take_first_field(head).value_or("").substr(0, 32);
  return contains(plane, "\x12") && (contains(plane, "/host:") || contains(plane, "/device:"));
}

// A list of packets and nothing else. Saved models are such lists too, but of named things.
bool is_perfetto(std::string_view head) {
  if (!head.starts_with('\x0a') || !is_binary(head)) return false;
  for (int count = 0; count < 4 && !head.empty(); ++count) {
    const std::optional<std::string_view> packet = take_first_field(head);
    if (!packet || (count == 0 && (head.empty() || packet->starts_with('\x0a')))) return false;
  }
  return true;
}

struct Unreadable {
  bool (*recognises)(std::string_view head);
  std::string_view advice;  // FILE stands for the file's name.
  // A folder that holds one is refused, so that no profile is left out unnoticed. XPlane and
  // Perfetto files are not counted: JAX writes them beside a trace that Warpsight does read.
  bool is_surely_wanted = false;
};

constexpr std::array<Unreadable, 5> kUnreadable = {{
    {[](std::string_view head) { return head.starts_with("version https://git-lfs."); },
     "it is a Git LFS pointer, not the file itself; run 'git lfs pull' in its repository, or "
     "download the raw file"},
    {[](std::string_view head) { return head.starts_with("NVR\0"sv); },
     "it is a Nsight Compute report, which only ncu can unpack; run this and open the CSV file: "
     "ncu --import FILE --csv > report.csv",
     true},
    {is_xplane,
     "it is an XPlane profile of JAX or TensorFlow; open the .trace.json.gz file that JAX writes "
     "beside it"},
    {is_perfetto,
     "it looks like a Perfetto protobuf trace; convert it with Perfetto's traceconv and open the "
     "JSON file: traceconv json FILE trace.json"},
    {[](std::string_view head) {
       return head.starts_with("7z\xbc\xaf\x27\x1c") || head.starts_with("Rar!\x1a\x07");
     },
     "it is a 7-Zip or RAR archive; unpack it and open the folder"},
}};

const Unreadable* identify(std::string_view head) {
  const auto found = std::ranges::find_if(
      kUnreadable, [head](const Unreadable& format) { return format.recognises(head); });
  return found == kUnreadable.end() ? nullptr : &*found;
}

std::vector<Run> refuse_known(Input& input, Importer& /*importer*/) {
  const Unreadable& format = *identify(input.head());
  std::string advice(format.advice);
  if (const std::size_t file = advice.find("FILE"); file != std::string::npos) {
    advice.replace(file, 4, shell_word(input.name()));
  }
  if (format.is_surely_wanted) throw Error(advice);
  throw NotAProfile(advice);
}

std::vector<Run> refuse_binary(Input& /*input*/, Importer& /*importer*/) {
  throw NotAProfile(
      "it is a binary file, and not a Warpsight, Nsight Systems or nvprof file or an archive");
}

}  // namespace

Format known_unreadable_format() {
  return {[](std::string_view head) { return identify(head) != nullptr; }, refuse_known};
}

Format unknown_binary_format() {
  return {is_binary, refuse_binary};
}

}  // namespace warpsight
