#include "analysis/names/cpp_name.h"

#include <algorithm>
#include <utility>

namespace warpsight {
namespace {

constexpr int kDeepestNesting = 24;

bool is_closer(char c) {
  return c == '>' || c == ')';
}

bool is_qualifier(std::string_view word) {
  return word == "const" || word == "volatile" || word == "restrict" || word == "__restrict__";
}

// "unsigned long long" is one name.
bool continues_in_next_word(std::string_view name) {
  return name == "unsigned" || name == "signed" || name == "long" || name == "unsigned long";
}

bool is_telling_scope(std::string_view name) {
  return name != "impl" && name != "detail" && name != "internal" && name != "kernel" &&
         !name.starts_with("_GLOBAL__N");
}

class Parser {
 public:
  explicit Parser(const BareName& name) : rest_(name.text), cut_off_(name.cut_off) {}

  Term function() {
    Term term = next_term(0);
    // A comparison in the return type's template arguments closes their bracket too early.
    while (!rest_.empty() && !ended_) {
      rest_.remove_prefix(1);
      term = next_term(0);
    }
    return term;
  }

 private:
  // What the text just before the current place means for the next word.
  struct Context {
    bool after_scope = false;
    std::string_view cast;
  };

  Term next_term(int depth) {
    Term term;
    Context context;
    while (!rest_.empty() && !ended_ && rest_[0] != ',' && !is_closer(rest_[0])) {
      if (is_word_character(rest_[0]) || rest_[0] == '-') {
        read_word(term, std::exchange(context, {}));
        term.name_cut_off = is_at_cut(depth) && !term.is_lambda;
      } else if (take("::") || (rest_ == ":" && take(":"))) {
        context.after_scope = true;
      } else if (!take("(anonymous namespace)") && !take("<unnamed>")) {
        read_punctuation(term, context, depth);
      }
    }
    if (is_at_cut(depth) && context.after_scope && !term.is_lambda) {
      term.scope = std::exchange(term.name, {});
      term.name_cut_off = true;
    }
    return term;
  }

  void read_word(Term& term, const Context& context) {
    const std::string_view word = next_word();
    if (is_qualifier(word)) return;
    if (word == "operator") {
      take(" ");
      take("()");
    } else if (word[0] == '-' || is_digit(word[0])) {
      const std::string_view number = word.substr(0, word.find_last_not_of("ulUL") + 1);
      const std::string_view truth = number == "0" ? "false" : "true";
      term = {.name = context.cast == "bool" ? truth : number, .is_constant = true};
    } else if (context.after_scope) {
      if (is_telling_scope(term.name)) term.scope = term.name;
      if (!term.is_lambda) term.name = word;
    } else if (continues_in_next_word(term.name)) {
      term.name = {term.name.data(), word.data() + word.size()};
    } else {
      // What came before, if anything, was a return type.
      term = {.name = word, .is_constant = word == "true" || word == "false"};
    }
  }

  void read_punctuation(Term& term, Context& context, int depth) {
    if (take("{lambda") || take("[lambda") || take("'lambda")) {
      read_lambda(term, depth);
      context = {};
      return;
    }
    const char mark = rest_[0];
    rest_.remove_prefix(1);
    if (mark == '<') {
      term.arguments_cut_off = !read_list(term.arguments, depth);
    } else if (mark == '(' && context.after_scope) {
      skip_past(")");  // "(anonymous namespace)", cut off.
    } else if (mark == '(' && term.name.empty()) {
      std::vector<Term> cast;
      if (read_list(cast, depth) && !cast.empty()) context.cast = cast[0].name;
    } else if (mark == '(') {
      term.parameters.clear();
      read_list(term.parameters, depth);
      take(" const");
      ended_ = depth == 0 && term.name != "decltype" && !rest_.starts_with("::");
    } else if (mark == '=') {
      context.cast = std::exchange(term.name, {});
    } else if (mark == '[' || mark == '{') {
      skip_past("]}");
    } else if (mark == '*') {
      term.is_pointer = true;
    }
  }

  // The rest of "{lambda(int)#1}", "[lambda(int) (instance 1)]" or "'lambda0'(int)".
  void read_lambda(Term& term, int depth) {
    term.is_lambda = true;
    term.parameters.clear();
    skip_past("(");
    read_list(term.parameters, depth);
    if (take("#") || take(" (instance")) skip_past("]}");
  }

  // Reads to the closing bracket, and says whether there was one.
  bool read_list(std::vector<Term>& list, int depth) {
    if (depth == kDeepestNesting) return skip_list();
    while (true) {
      Term term = next_term(depth + 1);
      if (!term.name.empty()) list.push_back(std::move(term));
      if (rest_.empty()) return false;
      if (std::exchange(rest_, rest_.substr(1))[0] != ',') return true;
    }
  }

  bool skip_list() {
    std::size_t open = 1;
    for (; open > 0 && !rest_.empty(); rest_.remove_prefix(1)) {
      if (rest_[0] == '<' || rest_[0] == '(') ++open;
      if (is_closer(rest_[0])) --open;
    }
    return open == 0;
  }

  // Text that ends inside a bracket was cut off, whether it says so or not.
  bool is_at_cut(int depth) const { return rest_.empty() && (cut_off_ || depth > 0); }

  std::string_view next_word() {
    std::size_t length = 1;
    while (length < rest_.size() && is_word_character(rest_[length])) ++length;
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }
  void skip_past(std::string_view marks) {
    const std::size_t at = rest_.find_first_of(marks);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + 1);
  }
  bool take(std::string_view text) {
    if (rest_.empty() || rest_[0] != text[0] || !rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view rest_;
  bool cut_off_;
  bool ended_ = false;  // The function's parameters have been read.
};

bool looks_like_cpp(std::string_view text) {
  if (text.starts_with("void ") || text.starts_with("(anonymous namespace)::") ||
      text.starts_with("<unnamed>::") || text.starts_with("decltype")) {
    return true;
  }
  const std::string_view rest(std::ranges::find_if_not(text, is_word_character), text.end());
  return rest.size() < text.size() &&
         (rest.starts_with('<') || rest.starts_with('(') || rest.starts_with("::"));
}

}  // namespace

std::optional<Term> parse_cpp_name(const BareName& name) {
  if (!looks_like_cpp(name.text)) return std::nullopt;
  Term term = Parser(name).function();
  if (term.is_constant || (term.name.empty() && term.scope.empty())) return std::nullopt;
  return term;
}

}  // namespace warpsight
