#include "analysis/names/kernel_name.h"

#include <algorithm>
#include <array>
#include <vector>

#include "analysis/names/cpp_name.h"
#include "analysis/names/data_type.h"
#include "base/text.h"

namespace warpsight {
namespace {

constexpr std::size_t kLongestName = 80;
constexpr std::size_t kMostFunctors = 2;

// Parts of the names of classes that say how the data is laid out or moved, not what is done to it.
constexpr std::array<std::string_view, 38> kLayoutWords = {
    "Array",    "array",      "Calculator", "LoadWith",  "StoreWith",  "Policy",     "policy",
    "Param",    "Traits",     "traits",     "Iterator",  "iterator",   "Metadata",   "Shape",
    "Layout",   "layout",     "TileState",  "NullType",  "cublasGemv", "Accessor",   "Generator",
    "tuple",    "pair",       "Config",     "_constant", "TensorInfo", "TensorView", "Wrapper",
    "sequence", "Args",       "Stride",     "Variant",   "InputValue", "decltype",   "nullptr",
    "Storage",  "_GLOBAL__N", "Mode_t"};

// Words around the name of a PyTorch function that holds a lambda: "neg_kernel_cuda".
constexpr std::array<std::string_view, 9> kHostFunctionEndings = {
    "_out", "_impl", "Impl", "_cuda", "_kernel", "Kernel", "_cuda", "CUDA", "_functor"};

bool is_functor(const Term& term) {
  if (term.is_lambda) return true;
  if (term.is_constant || term.is_pointer || !data_type_name(term).empty()) return false;
  const std::string_view name = term.name;
  // A fragment may be the start of a namespace or of a number type.
  const bool has_capital = std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
  if (term.name_cut_off && (name.size() < 5 || !has_capital || term.scope == "c10")) return false;
  if (name == "void" || name == "char" || name == "type" || name == "Plan") return false;
  return std::ranges::none_of(kLayoutWords, [&](auto part) { return contains(name, part); });
}

// Whether the term only hands its work to a functor among its arguments.
bool is_adapter(const Term& term) {
  return term.is_lambda || term.name.starts_with("gpu_") || term.name.ends_with("naryFunctor") ||
         term.name == "ReduceOp" || term.name == "func_wrapper_t";
}

const Term& innermost_functor(const Term& functor) {
  if (!is_adapter(functor)) return functor;
  const auto inner = std::ranges::find_if(functor.arguments, is_functor);
  return inner == functor.arguments.end() ? functor : innermost_functor(*inner);
}

// Whether a library starts all its kernels through this name.
bool is_launcher(std::string_view name) {
  return name == "kernel" || name == "Kernel" || name == "Kernel2" || name == "device_kernel" ||
         name == "globalKernel" || name == "kentry" || name == "_kernel_agent" ||
         name.starts_with("enable_sm");
}

// The class that a launcher runs, or else the term itself.
const Term& launched(const Term& term) {
  if (!is_launcher(term.name)) return term;
  const auto inner = std::ranges::find_if(term.arguments, [](const Term& argument) {
    return is_functor(argument) || argument.name.starts_with("cutlass_");
  });
  return inner == term.arguments.end() ? term : launched(*inner);
}

// Where the first tile size in a name ends: after "128x64" in "sgemm_128x64_tn".
std::size_t end_of_tile_size(std::string_view name) {
  for (std::size_t at = 1; at + 1 < name.size(); ++at) {
    if (name[at] == 'x' && is_digit(name[at - 1]) && is_digit(name[at + 1]))
      return name.find('_', at);
  }
  return std::string_view::npos;
}

// Generated kernels spell out every tuning parameter, after the operation, types and tile size.
std::string abridged(std::string_view name) {
  if (name.size() <= kLongestName) return std::string(name);
  constexpr std::size_t kLongestToTile = 110;
  const std::size_t tile_end = end_of_tile_size(name);
  if (tile_end <= kLongestToTile) return std::string(name.substr(0, tile_end)) + "...";
  // Triton numbers its kernels at the end.
  const std::string_view last = name.substr(std::min(name.rfind('_'), name.size() - 1));
  const bool is_numbered = last.size() <= 8 && last.size() > 1 && parse_integer(last.substr(1));
  return cut_to(name, kLongestName - 10) + std::string(is_numbered ? last : "");
}

std::string functor_name(const Term& functor) {
  std::string_view name = functor.name;
  if (functor.name_cut_off) return abridged(name) + "...";
  if (functor.is_lambda || !functor.parameters.empty()) {
    if (name.starts_with("launch_")) name.remove_prefix(7);
    for (const std::string_view ending : kHostFunctionEndings) {
      if (name.size() > ending.size() && name.ends_with(ending)) name.remove_suffix(ending.size());
    }
  }
  return abridged(name);
}

// What goes between the angle brackets.
std::vector<std::string> functors_and_type(const Term& kernel, bool with_functors) {
  std::vector<std::string> parts;
  std::string_view type;
  for (const Term& argument : kernel.arguments) {
    if (!with_functors || parts.size() == kMostFunctors || !is_functor(argument)) continue;
    const Term& functor = innermost_functor(argument);
    std::string name = functor_name(functor);
    if (name.starts_with("gpu_") || std::ranges::count(parts, name) > 0) continue;
    parts.push_back(std::move(name));
    if (type.empty()) type = data_type_of(argument);
  }
  // A type given before the functor is that of the data; the functor's may be what it computes in.
  const std::string_view leading =
      kernel.arguments.empty() ? "" : data_type_name(kernel.arguments[0]);
  const std::string_view likeliest = data_type_of(kernel);
  if (type.empty() || (leading == likeliest && !leading.starts_with("int"))) type = likeliest;
  if (!type.empty()) parts.emplace_back(type);
  if (kernel.arguments_cut_off && (parts.empty() || !parts.back().ends_with("..."))) {
    parts.emplace_back("...");
  }
  return parts;
}

void add_terms(Words& words, const std::vector<Term>& terms) {
  for (const Term& term : terms) {
    const std::string_view type = data_type_name(term);
    if (term.name_cut_off) continue;
    words.add(type.empty() ? term.name : type);
    if (type.empty()) add_terms(words, term.arguments);
    if (term.is_lambda) add_terms(words, term.parameters);
  }
}

}  // namespace

std::string short_kernel_name(std::string_view name) {
  const BareName bare = without_decoration(name);
  const std::optional<Term> function = parse_cpp_name(bare);
  if (!function) {
    const std::string text = abridged(bare.text);
    return bare.cut_off && !text.ends_with("...") ? text + "..." : text;
  }
  const Term& kernel = launched(*function);
  if (kernel.name_cut_off) {
    // Only a few letters are left, so the namespace says as much as they do.
    const bool needs_scope = kernel.name.size() < 8 && !kernel.scope.empty();
    const std::string scope = needs_scope ? std::string(kernel.scope) + "::" : "";
    const std::string text = abridged(scope + std::string(kernel.name));
    return text.ends_with("...") ? text : text + "...";
  }
  const bool use_scope = kernel.name.empty() || (is_launcher(kernel.name) && !kernel.scope.empty());
  std::string text = abridged(use_scope ? kernel.scope : kernel.name);
  // The arguments of a launched class are its building blocks, not functors.
  std::vector<std::string> parts = functors_and_type(kernel, &kernel == &*function);
  if (parts.empty()) parts = functors_and_type(*function, false);
  for (const std::string& part : parts) text += (&part == &parts.front() ? "<" : ", ") + part;
  return parts.empty() ? text : text + '>';
}

Words kernel_words(std::string_view name) {
  const BareName bare = without_decoration(name);
  Words words;
  if (const std::optional<Term> function = parse_cpp_name(bare)) {
    add_terms(words, function->arguments);
    words.add("");  // So that a longer list of arguments is not compared with parameters.
    add_terms(words, function->parameters);
    words.add("");
    words.add_split(bare.text, " ,<>()[]{}:*&");
  } else {
    words.add_split(bare.text, " _");
  }
  return words;
}

}  // namespace warpsight
