#include "analysis/names/short_name.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "analysis/names/decoration.h"
#include "analysis/names/kernel_name.h"
#include "analysis/names/tell_apart.h"
#include "base/ids.h"
#include "base/parallel.h"
#include "base/text.h"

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

struct Name {
  Kind kind = Kind::Other;
  std::string full;
  std::string brief;
};

// The sets of two or more positions that have the same kind and text. Sorting hashes is several
// times quicker than a hash table, once that outgrows the cache.
std::vector<std::vector<std::size_t>> equal_sets(const std::vector<Name>& names,
                                                 const std::vector<std::size_t>& among,
                                                 std::string Name::*text) {
  std::vector<std::pair<std::size_t, std::size_t>> hashes;
  hashes.reserve(among.size());
  for (const std::size_t i : among)
    hashes.emplace_back(std::hash<std::string>()(names[i].*text) + index_of(names[i].kind), i);
  const auto order = [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first <=> b.first;
    return std::tie(names[a.second].kind, names[a.second].*text) <=>
           std::tie(names[b.second].kind, names[b.second].*text);
  };
  std::ranges::stable_sort(hashes,
                           [&](const auto& a, const auto& b) { return std::is_lt(order(a, b)); });
  std::vector<std::vector<std::size_t>> sets;
  for (std::size_t first = 0, last = 0; first < hashes.size(); first = last) {
    for (++last; last < hashes.size() && std::is_eq(order(hashes[first], hashes[last])); ++last) {
      if (last == first + 1) sets.push_back({hashes[first].second});
      sets.back().push_back(hashes[last].second);
    }
  }
  return sets;
}

// The last resort. Numbers follow the full names, so that the order of a table does not matter.
void number_clashes(std::vector<Name>& names, const std::vector<std::size_t>& distinct) {
  std::vector<std::vector<std::size_t>> sets = equal_sets(names, distinct, &Name::brief);
  if (sets.empty()) return;
  std::set<std::pair<Kind, std::string>> taken;
  for (const std::size_t i : distinct) {
    if (contains(names[i].brief, " #")) taken.emplace(names[i].kind, names[i].brief);
  }
  for (std::vector<std::size_t>& set : sets) {
    std::ranges::sort(set, {}, [&](std::size_t i) { return std::string_view(names[i].full); });
    const std::string stem = names[set[0]].brief + " #";
    std::size_t number = 0;
    for (const std::size_t i : set) {
      do {
        names[i].brief = stem + std::to_string(++number);
      } while (taken.contains({names[i].kind, names[i].brief}));
    }
  }
}

}  // namespace

std::string short_name(std::string_view name, Kind kind) {
  return shortened(full_name(name, kind), kind);
}

std::vector<std::string> short_names(std::span<const NameOfKind> names) {
  std::vector<Name> all(names.size());
  in_batches(all.size(), [&](std::size_t i) {
    all[i].kind = names[i].kind;
    all[i].full = full_name(names[i].name, names[i].kind);
    all[i].brief = shortened(all[i].full, names[i].kind);
  });
  // Of the positions with one full name, the first stands for all.
  std::vector<std::size_t> original(all.size());
  std::iota(original.begin(), original.end(), 0);
  bool any_clash = false;
  for (std::vector<std::size_t>& set : equal_sets(all, original, &Name::brief)) {
    for (const std::vector<std::size_t>& twins : equal_sets(all, set, &Name::full)) {
      for (const std::size_t i : twins) original[i] = twins[0];
    }
    std::erase_if(set, [&](std::size_t i) { return original[i] != i; });
    if (set.size() < 2) continue;
    any_clash = true;
    std::vector<Namesake> namesakes;
    namesakes.reserve(set.size());
    for (const std::size_t i : set)
      namesakes.push_back({words_of(all[i].full, all[i].kind), &all[i].brief});
    tell_apart(namesakes);
  }
  if (any_clash) {
    std::vector<std::size_t> distinct;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (original[i] == i) distinct.push_back(i);
    }
    number_clashes(all, distinct);
  }
  std::vector<std::string> shorts;
  shorts.reserve(all.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    shorts.push_back(original[i] == i ? std::move(all[i].brief) : std::string(shorts[original[i]]));
  return shorts;
}

}  // namespace warpsight
