#include "storage/import/unreadable.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace warpsight {
namespace {

// Zero bytes do not count, because a log that was being written when its machine died has runs of
// them. About a tenth of the other bytes of compressed data or machine code are control codes.
bool is_binary(std::string_view head) {
  const auto is_foreign_to_text = [](char c) {
    return c > '\0' && c < ' ' && !contains("\a\b\t\n\v\f\r\x1b", {&c, 1});
  };
  const auto not_zero = std::ssize(head) - std::ranges::count(head, '\0');
  return not_zero == 0 || std::ranges::count_if(head, is_foreign_to_text) * 25 > not_zero;
}

struct Unreadable {
  bool (*recognises)(std::string_view head);
  std::string_view advice;
};

constexpr auto kUnreadable = std::to_array<Unreadable>({
    {[](std::string_view head) { return head.starts_with("version https://git-lfs."); },
     "it is a Git LFS pointer, not the file itself; run 'git lfs pull' in its repository, or "
     "download the raw file"},
    {[](std::string_view head) {
       return head.starts_with("7z\xbc\xaf\x27\x1c") || head.starts_with("Rar!\x1a\x07");
     },
     "it is a 7-Zip or RAR archive; unpack it and open the folder"},
});

const Unreadable* identify(std::string_view head) {
  const auto found = std::ranges::find_if(
      kUnreadable, [head](const Unreadable& format) { return format.recognises(head); });
  return found == kUnreadable.end() ? nullptr : &*found;
}

std::vector<Run> refuse_known(Input& input, Importer& /*importer*/) {
  throw NotAProfile(std::string(identify(input.head())->advice));
}

std::vector<Run> refuse_binary(Input& /*input*/, Importer& /*importer*/) {
  throw NotAProfile("it is a binary file, and in no format that Warpsight reads");
}

}  // namespace

Format known_unreadable_format() {
  return {[](std::string_view head) { return identify(head) != nullptr; }, refuse_known};
}

Format unknown_binary_format() {
  return {is_binary, refuse_binary};
}

}  // namespace warpsight
