#include "analysis/names/name_keys.h"

#include <algorithm>
#include <array>
#include <vector>

#include "analysis/names/cpp_name.h"
#include "analysis/names/short_name.h"
#include "analysis/names/traits.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Words that say how a kernel was tuned or for what, once their digits are gone.
constexpr std::array<std::string_view, 34> kTuning = {
    "x",      "xx",     "nn",     "nt",      "tn",     "tt",         "sm",       "f",     "bf",
    "fp",     "tf",     "float",  "double",  "half",   "int",        "uint",     "bool",  "bytes",
    "volta",  "turing", "ampere", "maxwell", "hopper", "vectorized", "unrolled", "align", "aligned",
    "stages", "ldg",    "poi",    "per",     "red",    "contig",     "slicedx"};

std::vector<std::string> split_words(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char c : to_lower(name)) {
    if (c != '_' && is_word_character(c)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

void spell(const Term& term, std::string& out) {
  out.append(term.name).append("<");
  for (const Term& argument : term.arguments) spell(argument, out);
  out += '>';
}

}  // namespace

std::string plain_name(std::string_view name, Kind kind) {
  if (kind == Kind::Kernel) return demangle(name);
  return std::string(without_aten(name));
}

std::string_view stem_of(std::string_view name) {
  for (const std::string_view dots : {"...", "…"}) {
    if (name.ends_with(dots)) return name.substr(0, name.size() - dots.size());
  }
  return {};
}

std::string spelling_of(std::string_view name, Kind kind) {
  std::string plain = plain_name(name, kind);
  if (kind != Kind::Kernel) return plain;
  const BareName bare = without_decoration(plain);
  if (bare.cut_off) return plain;
  const std::optional<Term> function = parse_cpp_name(bare);
  if (!function) return std::string(bare.text) + "<>";
  // Parameters are left out, since some tools do not print them.
  std::string spelling;
  spell(*function, spelling);
  return spelling;
}

std::string family_of(std::string_view name, Kind kind) {
  // A copy keeps its direction: "Memcpy HtoD (Pageable -> Device)".
  if (kind == Kind::Memcpy) return std::string(name.substr(0, name.find(" (")));
  std::string family;
  for (std::string& word : split_words(short_name(plain_name(name, kind), kind))) {
    std::erase_if(word, is_digit);
    const bool is_tuning = kind == Kind::Kernel && std::ranges::count(kTuning, word) > 0;
    if (!word.empty() && !is_tuning) family += word + ' ';
  }
  return family.empty() ? std::string(name) : family;
}

std::string words_in(std::string_view name) {
  std::string words = "_";
  for (const std::string& word : split_words(name)) words += word + '_';
  return words;
}

}  // namespace warpsight
