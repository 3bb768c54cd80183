#include "analysis/names/short_name.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/names/decoration.h"
#include "analysis/names/kernel_name.h"
#include "analysis/names/tell_apart.h"
#include "storage/model/string_pool.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

// "torch/nn/modules/module.py(1501): _call_impl" keeps the file and the folder around it.
std::string_view without_long_folders(std::string_view frame) {
  const std::size_t line_number = frame.find("): ");
  if (line_number == std::string_view::npos || frame.starts_with('<')) return frame;
  const std::size_t file = frame.find_last_of("/\\", line_number);
  if (file == std::string_view::npos || file == 0) return frame;
  const std::size_t folder = frame.find_last_of("/\\", file - 1);
  return folder == std::string_view::npos ? frame : frame.substr(folder + 1);
}

// The name in the one spelling under which it is compared with others.
std::string full_name(std::string_view name, Kind kind) {
  if (kind != Kind::Kernel) return valid_utf8(name);
  const std::string demangled = demangle(name);
  const BareName bare = without_decoration(demangled);
  return std::string(bare.text) + (bare.cut_off ? "..." : "");
}

std::string shortened(std::string_view full, Kind kind) {
  constexpr std::string_view kAutograd = "autograd::engine::evaluate_function: ";
  if (kind == Kind::Kernel) return short_kernel_name(full);
  if (kind == Kind::Python) return std::string(without_long_folders(full));
  if (full.starts_with(kAutograd)) return "autograd: " + std::string(full.substr(kAutograd.size()));
  return std::string(full);
}

Words words_of(std::string_view full, Kind kind) {
  if (kind == Kind::Kernel) return kernel_words(full);
  Words words;
  words.add_split(full, "/\\");
  return words;
}

// Numbers distinct pairs of a kind and a name, in order of first appearance.
class NamePool {
 public:
  std::size_t intern(Kind kind, std::string_view name) {
    key_.assign(1, static_cast<char>(kind)).append(name);
    return index_of(pool_.intern(key_));
  }
  Kind kind(std::size_t index) const { return static_cast<Kind>(entry(index)[0]); }
  std::string_view name(std::size_t index) const { return entry(index).substr(1); }
  std::size_t size() const { return pool_.size(); }

 private:
  std::string_view entry(std::size_t index) const { return pool_[id_at<StringId>(index)]; }

  StringPool pool_;
  std::string key_;
};

// The sets of two or more positions that have the same kind and short name.
std::vector<std::vector<std::size_t>> clashes(const NamePool& full,
                                              const std::vector<std::string>& shorts) {
  NamePool distinct;
  std::vector<std::size_t> first;  // The position at which each short name first stands.
  std::unordered_map<std::size_t, std::size_t> group_of;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < shorts.size(); ++i) {
    const std::size_t name = distinct.intern(full.kind(i), shorts[i]);
    if (name == first.size()) {
      first.push_back(i);
      continue;
    }
    const auto [group, is_new] = group_of.try_emplace(name, groups.size());
    if (is_new) groups.push_back({first[name]});
    groups[group->second].push_back(i);
  }
  return groups;
}

// The last resort. Numbers follow the full names, so that the order of a table does not matter.
void number_clashes(const NamePool& full, std::vector<std::string>& shorts) {
  std::vector<std::vector<std::size_t>> groups = clashes(full, shorts);
  if (groups.empty()) return;
  NamePool taken;
  for (std::size_t i = 0; i < shorts.size(); ++i) taken.intern(full.kind(i), shorts[i]);
  for (std::vector<std::size_t>& group : groups) {
    std::ranges::sort(group, {}, [&](std::size_t i) { return full.name(i); });
    const std::string stem = shorts[group[0]] + " #";
    std::size_t number = 0;
    for (const std::size_t i : group) {
      for (const std::size_t before = taken.size(); taken.size() == before;) {
        shorts[i] = stem + std::to_string(++number);
        taken.intern(full.kind(i), shorts[i]);
      }
    }
  }
}

}  // namespace

std::string short_name(std::string_view name, Kind kind) {
  return shortened(full_name(name, kind), kind);
}

std::vector<std::string> short_names(std::span<const NameOfKind> names) {
  NamePool full;
  std::vector<std::size_t> positions;
  std::vector<std::string> shorts;
  for (const auto& [name, kind] : names) {
    positions.push_back(full.intern(kind, full_name(name, kind)));
    if (shorts.size() < full.size()) shorts.push_back(shortened(full.name(shorts.size()), kind));
  }

  const std::vector<std::vector<std::size_t>> groups = clashes(full, shorts);
  for (const std::vector<std::size_t>& group : groups) {
    std::vector<Namesake> namesakes;
    namesakes.reserve(group.size());
    for (const std::size_t i : group) {
      namesakes.push_back({words_of(full.name(i), full.kind(i)), &shorts[i]});
    }
    tell_apart(namesakes);
  }
  if (!groups.empty()) number_clashes(full, shorts);
  if (shorts.size() == positions.size()) return shorts;

  std::vector<std::string> result;
  result.reserve(positions.size());
  for (const std::size_t position : positions) result.push_back(shorts[position]);
  return result;
}

}  // namespace warpsight
