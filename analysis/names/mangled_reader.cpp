#include "analysis/names/mangled_reader.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/text.h"

namespace warpsight {
namespace {

constexpr int kMaxDepth = 96;
// Text that the reader may copy for each byte of a name. Real names need a few hundred at most.
constexpr std::size_t kBudgetPerByte = 2048;

using Code = std::pair<std::string_view, std::string_view>;

// Types that have a fixed code, and so are not remembered for back references.
// clang-format off
constexpr std::array<Code, 31> kBuiltInTypes = {{
    {"f", "float"}, {"i", "int"}, {"v", "void"}, {"b", "bool"}, {"l", "long"}, {"d", "double"},
    {"j", "unsigned int"}, {"m", "unsigned long"}, {"c", "char"}, {"a", "signed char"},
    {"h", "unsigned char"}, {"s", "short"}, {"t", "unsigned short"}, {"x", "long long"},
    {"y", "unsigned long long"}, {"n", "__int128"}, {"o", "unsigned __int128"}, {"w", "wchar_t"},
    {"e", "long double"}, {"g", "__float128"}, {"z", "..."}, {"Dh", "half"}, {"Da", "auto"},
    {"DF16b", "__bf16"}, {"DF16_", "_Float16"}, {"DF32_", "_Float32"}, {"DF64_", "_Float64"},
    {"Dn", "decltype(nullptr)"}, {"DB8_", "_BitInt8"}, {"DU8_", "_UBitInt8"}, {"Ss", "std::string"},
}};
constexpr std::array<Code, 7> kQualifiers = {{
    {"K", " const"}, {"P", "*"}, {"R", "&"}, {"O", "&&"}, {"V", " volatile"}, {"r", " restrict"},
    {"Dp", ""},
}};
// clang-format on

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += ", ";
    text += part;
  }
  return text;
}

// One method for each rule of the grammar. Once stopped, each returns what it has.
class Reader {
 public:
  explicit Reader(std::string_view mangled)
      : rest_(mangled), budget_(kBudgetPerByte * mangled.size()) {}

  MangledReading read() {
    std::string text = encoding();
    return {std::move(text), rest_, !stopped_ && rest_.empty(), budget_ == 0};
  }

 private:
  std::string encoding() {
    std::string text = name();
    if (stopped_ || rest_.empty() || peek() == 'E') return text;
    if (text.ends_with('>')) {
      template_parameters_ = last_arguments_;
      const std::string result = type();
      if (depth_ == 0 && !stopped_) text = result + ' ' + text;
    }
    return stopped_ ? text : text + parameters();
  }

  std::string parameters() {
    std::vector<std::string> types;
    while (!stopped_ && !rest_.empty() && peek() != 'E') types.push_back(type());
    if (types.size() == 1 && types[0] == "void") types.clear();
    return '(' + joined(types) + (stopped_ ? "" : ")");
  }

  std::string name() {
    if (take("Z")) return nested(&Reader::local_name);
    if (take("N")) return qualified_name();
    const bool is_reference = peek() == 'S' && !rest_.starts_with("St");
    std::string text = take("St") ? "std::" : "";
    text += is_reference ? back_reference() : unqualified_name();
    if (peek() != 'I') return text;
    if (!is_reference) remember(text);
    return text + template_arguments();
  }

  std::string local_name() {
    std::string function = encoding();
    if (!expect("E")) return function;
    function += "::";
    function += name();
    if (peek() == '_' && rest_.size() > 1 && is_digit(rest_[1])) rest_.remove_prefix(2);
    return function;
  }

  std::string qualified_name() {
    while (take("K") || take("V") || take("R") || take("O")) continue;
    std::string text;
    while (!stopped_ && !take("E")) {
      if (take("M")) continue;
      if (peek() == 'S') {
        text = take("St") ? "std" : back_reference();
        continue;
      }
      if (peek() == 'I') {
        text += template_arguments();
      } else if (peek() == 'T') {
        text = template_parameter();
      } else {
        if (!text.empty()) text += "::";
        text += unqualified_name();
      }
      if (peek() != 'E') remember(text);
    }
    return text;
  }

  std::string unqualified_name() {
    take("L");
    if (take("Ul")) return nested(&Reader::lambda);
    if (take("Ut")) return "{unnamed type#" + std::to_string(position(10) + 1) + '}';
    if (take("cl")) return "operator()";
    if (!is_digit(peek())) return stop();
    const std::string_view text = identifier();
    while (take("B")) identifier();  // ABI tags.
    return std::string(text.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : text);
  }

  std::string lambda() {
    const std::string text = "{lambda" + parameters();
    return expect("E") ? text + '#' + std::to_string(position(10) + 1) + '}' : text;
  }

  std::string_view identifier() {
    std::size_t length = 0;
    for (const char digit : digits()) {
      length = std::min(length * 10 + static_cast<std::size_t>(digit - '0'), rest_.size() + 1);
    }
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(text.size());
    if (text.size() < length) stop();
    return text;
  }

  std::string type() {
    for (const auto& [code, text] : kBuiltInTypes) {
      if (take(code)) return std::string(text);
    }
    if (peek() == 'S' && !rest_.starts_with("St")) {
      std::string text = back_reference();
      return peek() == 'I' ? remember(text + template_arguments()) : text;
    }
    return remember(nested(&Reader::new_type));
  }

  std::string new_type() {
    for (const auto& [code, suffix] : kQualifiers) {
      if (!take(code)) continue;
      const std::string text = type();
      return stopped_ ? text : text + std::string(suffix);
    }
    if (take("A") || take("Dv")) {
      const std::string size(digits());
      return expect("_") ? type() + " [" + size + ']' : "";
    }
    if (take("F")) {
      std::string text = type();
      text += parameters();
      expect("E");
      return text;
    }
    if (take("u")) return std::string(identifier());
    if (peek() != 'T') return name();
    std::string text = template_parameter();
    if (peek() != 'I') return text;
    remember(text);
    return text + template_arguments();
  }

  std::string template_arguments() {
    take("I");
    std::vector<std::string> arguments = arguments_to_end();
    const std::string text = '<' + joined(arguments);
    last_arguments_ = std::move(arguments);
    return text + (stopped_ ? "" : text.ends_with('>') ? " >" : ">");
  }

  std::vector<std::string> arguments_to_end() {
    std::vector<std::string> arguments;
    while (!stopped_ && !take("E")) arguments.push_back(nested(&Reader::argument));
    return arguments;
  }

  std::string argument() {
    if (take("J") || take("X")) return joined(arguments_to_end());
    if (rest_.starts_with("adL") && take("ad")) return '&' + nested(&Reader::argument);
    if (!take("L")) return type();
    std::string text = take("_Z") ? encoding() : literal();
    expect("E");
    return text;
  }

  std::string literal() {
    const std::string of = type();
    if (stopped_) return {};
    std::string value = take("n") ? "-" : "";
    value += digits();
    if (of == "bool") return value == "0" ? "false" : "true";
    return of == "int" ? value : '(' + of + ')' + value;
  }

  std::string back_reference() {
    take("S");
    if (take("a")) return "std::allocator";
    const std::size_t index = position(36);
    return index < remembered_.size() ? charged(remembered_[index]) : stop();
  }

  std::string template_parameter() {
    take("T");
    const std::size_t index = position(10);
    return index < template_parameters_.size() ? charged(template_parameters_[index]) : "auto";
  }

  // "_" is the first, "0_" the second, and so on.
  std::size_t position(std::size_t base) {
    if (take("_")) return 0;
    std::size_t value = 0;
    for (; is_digit(peek()) || (peek() >= 'A' && peek() <= 'Z'); rest_.remove_prefix(1)) {
      const int digit = is_digit(peek()) ? peek() - '0' : peek() - 'A' + 10;
      value = value * base + static_cast<std::size_t>(digit);
    }
    expect("_");
    return value + 1;
  }

  // Every cycle of the grammar passes through here.
  std::string nested(std::string (Reader::*rule)()) {
    if (stopped_ || depth_ == kMaxDepth) return stop();
    ++depth_;
    std::string text = (this->*rule)();
    --depth_;
    return text;
  }

  std::string remember(std::string text) {
    remembered_.push_back(charged(text));
    return text;
  }
  std::string charged(const std::string& text) {
    budget_ -= std::min(budget_, text.size());
    return budget_ == 0 || stopped_ ? stop() : text;
  }

  std::string_view digits() {
    std::size_t count = 0;
    while (!stopped_ && count < rest_.size() && is_digit(rest_[count])) ++count;
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  char peek() const { return stopped_ || rest_.empty() ? '\0' : rest_[0]; }
  bool take(std::string_view code) {
    if (peek() != code[0] || !rest_.starts_with(code)) return false;
    rest_.remove_prefix(code.size());
    return true;
  }
  bool expect(std::string_view code) {
    if (!take(code)) stop();
    return !stopped_;
  }
  std::string stop() {
    stopped_ = true;
    return {};
  }

  std::string_view rest_;
  std::size_t budget_;
  int depth_ = 0;
  bool stopped_ = false;
  std::vector<std::string> remembered_;
  std::vector<std::string> last_arguments_;
  std::vector<std::string> template_parameters_;
};

}  // namespace

MangledReading read_mangled(std::string_view name) {
  constexpr std::size_t kLongest = 16384;  // Keeps the budget, and so the memory, small.
  MangledReading reading = Reader(name.substr(2, kLongest)).read();
  reading.complete = reading.complete && name.size() <= kLongest;
  return reading;
}

}  // namespace warpsight
