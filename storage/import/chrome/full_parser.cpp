#include "storage/import/chrome/full_parser.h"

#include <algorithm>

#include "storage/import/chrome/dialects.h"
#include "storage/import/chrome/json_repair.h"
#include "storage/import/chrome/token_index.h"
#include "storage/import/chrome/tokens.h"

namespace warpsight::chrome {
namespace {

// Stands for an own value in the raw text of an argument set. Valid JSON never holds it.
constexpr char kHole = '\x01';

enum class IdKey { None, Plain, Correlation, Begin, End };

// The integer arguments that differ from event to event. `key` points after the opening quote.
IdKey id_key(const char* key) {
  const auto plain_if = [](bool is_id) { return is_id ? IdKey::Plain : IdKey::None; };
  switch (key[0]) {
    case 'A':
      return plain_if(begins(key, "Addr\""));
    case 'B':
      return begins(key, "BeginNs\"") ? IdKey::Begin : plain_if(begins(key, "Bytes\""));
    case 'c':
    case 'C':
      return begins(key + 1, "orrelation\"") || begins(key + 1, "orrelation_id\"")
                 ? IdKey::Correlation
                 : IdKey::None;
    case 'D':
      return plain_if(begins(key, "DurationNs\""));
    case 'e':
      return plain_if(begins(key, "external "));
    case 'E':
      return begins(key, "EndNs\"")
                 ? IdKey::End
                 : plain_if(begins(key, "External id\"") || begins(key, "Ev Idx\""));
    case 'P':
      return plain_if(begins(key, "Python "));
    case 'q':
      return plain_if(begins(key, "queued\""));
    case 'R':
      return plain_if(begins(key, "Record function id\""));
    case 's':
      return plain_if(begins(key, "scope_range_id\"") || begins(key, "source correlation"));
    case 'S':
      return plain_if(begins(key, "Sequence number\""));
    case 'T':
      return plain_if(begins(key, "Total "));
    case 'w':
      return plain_if(begins(key, "wait_on_"));
    default:
      return IdKey::None;
  }
}

// The digits of an id, and their value. Empty for any that would not print back the same.
std::string_view read_id(std::string_view token, std::uint64_t& number) {
  const std::string_view digits = plain_id(token);
  const bool is_exact =
      !digits.empty() && digits.size() <= 19 && (digits[0] != '0' || digits.size() == 1) &&
      read_digits(digits.data(), number) == digits.data() + digits.size() && number >> 63 == 0;
  return is_exact ? digits : "";
}

// Turns the raw text of an argument set into the notation of ArgsStore.
std::string to_pattern(std::string_view raw) {
  std::string pattern;
  for (const char c : without_blanks(raw)) {
    if (c == kHole || c == '%') pattern += '%';
    pattern += c == kHole ? 'd' : c;
  }
  return pattern;
}

// The position of `raw` in `table`. A new entry is made by `decode`, which may refuse it.
template <class Decoded, class Decode>
bool look_up(Vocabulary::Table<Decoded>& table, std::string_view raw, std::uint32_t& index,
             const Decode& decode) {
  std::optional<StringId> id = table.raw.find(raw);
  if (!id) {
    std::optional<Decoded> decoded = decode();
    if (!decoded) return false;
    table.decoded.push_back(std::move(*decoded));
    id = table.raw.intern(raw);
  }
  index = static_cast<std::uint32_t>(*id);
  return true;
}

// The first stage lets any bare word through, such as nan. One that is accepted here would be
// counted as a repair only when its chunk happens to be mended for another reason.
bool is_valid_token(std::string_view token) {
  if (token.empty()) return false;
  if (token.front() == '"')
    return token.find('\\') == std::string_view::npos || is_valid_json(token);
  const auto point =
      static_cast<std::size_t>(std::ranges::find_if_not(token, is_digit) - token.begin());
  const bool is_plain_number =
      point != 0 && (token.front() != '0' || point == 1) &&
      (point == token.size() || (token[point] == '.' && point + 1 < token.size() &&
                                 std::ranges::all_of(token.substr(point + 1), is_digit)));
  return is_plain_number || is_valid_json("[" + std::string(token) + "]");
}

std::string decode_token(std::string_view token) {
  if (token.empty() || token == "null") return "";
  if (token.front() == '{' || token.front() == '[') return "";
  return json_unquote(without_zero_fraction(token));
}

// Joins pieces of text. It is inlined where std::string's members are not, and never shrinks.
class Scratch {
 public:
  void clear() { size_ = 0; }
  void append(std::string_view piece, bool then_hole = false) {
    if (size_ + piece.size() >= bytes_.size()) bytes_.resize(2 * (size_ + piece.size() + 1));
    if (!piece.empty()) std::memcpy(bytes_.data() + size_, piece.data(), piece.size());
    size_ += piece.size();
    if (then_hole) bytes_[size_++] = kHole;
  }
  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::vector<char> bytes_;
  std::size_t size_ = 0;
};

// The members of an event that are looked at once all have been seen, since they come in any order.
struct Tokens {
  std::string_view name;
  std::string_view category;
  std::string_view pid;
  std::string_view tid;
  std::string_view ts;
  std::string_view dur;
  MaybeNanos begin_ns;
  MaybeNanos end_ns;
  std::string_view id;
  char phase = '\0';
  std::array<std::string_view, kMaxOwnValues> own_values;
  std::optional<std::size_t> correlation;  // Which of those it is.
};

}  // namespace

// The cursor checks only structure, so tokens are validated here: argument sets when they are
// first met, and the others as they are read.
class FullParser::Implementation {
 public:
  bool parse(std::string_view json, Vocabulary& vocabulary, std::vector<ParsedEvent>& events) {
    vocabulary_ = &vocabulary;
    std::optional<TokenCursor> entered = index_.enter_array(json);
    if (!entered) return false;
    TokenCursor cursor = *entered;
    if (cursor.at_end()) return true;
    last_thread_ = {};
    do {
      ParsedEvent& event = events.emplace_back();
      Tokens& tokens = last_ = {};
      if (!cursor.take_object(
              [&](const char* key) { return read_member(key, cursor, event, tokens); }))
        return false;
      tokens.id = event.id;
      tokens.phase = event.phase;
      if (says_nothing(event, tokens)) {
        events.pop_back();
      } else if (!complete(event, tokens)) {
        return false;
      }
    } while (cursor.take(','));
    return cursor.at_end();
  }

  std::optional<Gaps> last_gaps() const {
    if (is_read_from_text(last_.phase) || last_.begin_ns || last_.end_ns) return std::nullopt;
    return Gaps{without_quotes(last_.ts), last_.dur == "null" ? "" : without_quotes(last_.dur),
                last_.id, last_.own_values, last_.correlation};
  }

 private:
  static bool says_nothing(const ParsedEvent& event, const Tokens& tokens) {
    if (event.phase == '\0') return tokens.name.empty();  // JAX and rocprof write a "{}".
    return (event.phase == 's' || event.phase == 'f') &&
           restates_correlation(without_quotes(tokens.category), without_quotes(tokens.name));
  }

  bool complete(ParsedEvent& event, const Tokens& tokens) {
    if (tokens.begin_ns && tokens.end_ns && event.phase == 'X') {  // rocprof rounds ts and dur.
      event.start = tokens.begin_ns;
      event.duration = *tokens.end_ns - *tokens.begin_ns;
    } else {
      if (!tokens.ts.empty()) event.start = parse_microseconds(tokens.ts);
      // A duration that cannot be read is marked as an impossible one.
      if (!tokens.dur.empty() && tokens.dur != "null")
        event.duration = parse_microseconds(tokens.dur).value_or(-1);
    }
    return look_up_pair(vocabulary_->symbols, tokens.name, tokens.category, event.symbol) &&
           look_up_thread(tokens, event.thread) && look_up_args(event);
  }

  bool read_member(const char* key, TokenCursor& cursor, ParsedEvent& event, Tokens& tokens) {
    if (*cursor.here() == '{') {
      if (begins(key, "args\"")) return read_args(cursor, event, tokens);
      if (begins(key, "id2\"")) return read_scoped_id(cursor, event);
    }
    const std::string_view token = without_trailing_blanks(cursor.take_value());
    if (!is_valid_token(token)) return false;
    if (begins(key, "ph\"")) {
      event.phase = token.size() == 3 ? token[1] : '?';
    } else if (begins(key, "ts\"")) {
      tokens.ts = token;
    } else if (begins(key, "pid\"")) {
      tokens.pid = token;
    } else if (begins(key, "tid\"")) {
      tokens.tid = token;
    } else if (begins(key, "cat\"")) {
      tokens.category = token;
    } else if (begins(key, "name\"")) {
      tokens.name = token;
    } else if (begins(key, "dur\"")) {
      tokens.dur = token;
    } else if (begins(key, "id\"") || begins(key, "bind_id\"")) {
      event.id = plain_id(token);
    } else if (begins(key, "bp\"")) {
      event.binds_enclosing = token == "\"e\"";
    } else if (begins(key, "flow_in\"")) {
      event.flow_in = token == "true";
    } else if (begins(key, "flow_out\"")) {
      event.flow_out = token == "true";
    }
    return true;
  }

  static bool read_scoped_id(TokenCursor& cursor, ParsedEvent& event) {
    return cursor.take_object([&](const char* key) {
      const std::string_view token = cursor.take_value();
      event.local_id = begins(key, "local\"");
      event.id = plain_id(token);
      return is_valid_token(without_trailing_blanks(token));
    });
  }

  // Copies the arguments to raw_args_, with a hole for each id.
  bool read_args(TokenCursor& cursor, ParsedEvent& event, Tokens& tokens) {
    raw_args_.clear();
    event.own_values.count = 0;
    tokens.own_values = {};
    tokens.correlation = {};
    const char* begin = cursor.here();
    const char* copied = begin;
    const bool is_object = cursor.take_object([&](const char* name) {
      const std::string_view token = cursor.take_value();
      if (token.empty()) return false;
      const IdKey key = id_key(name);
      std::uint64_t number = 0;
      const std::string_view digits = key == IdKey::None ? "" : read_id(token, number);
      if (digits.empty()) return true;
      if (key == IdKey::Correlation) {
        event.correlation = number;
        tokens.correlation = {};
      }
      if (key == IdKey::Begin) tokens.begin_ns = static_cast<Nanos>(number);
      if (key == IdKey::End) tokens.end_ns = static_cast<Nanos>(number);
      if (event.own_values.full()) return true;
      if (key == IdKey::Correlation) tokens.correlation = event.own_values.count;
      tokens.own_values[event.own_values.count] = digits;
      event.own_values.push_back(static_cast<std::int64_t>(number));
      raw_args_.append({copied, digits.data()}, true);
      copied = digits.data() + digits.size();
      return true;
    });
    raw_args_.append({copied, cursor.here()});
    event.args_json = {begin, cursor.here()};
    return is_object;
  }

  // Most events are on the thread of the one before.
  bool look_up_thread(const Tokens& tokens, std::uint32_t& index) {
    if (last_thread_ && tokens.pid == last_thread_->pid && tokens.tid == last_thread_->tid) {
      index = last_thread_->index;
      return true;
    }
    if (!look_up_pair(vocabulary_->threads, tokens.pid, tokens.tid, index)) return false;
    last_thread_ = {tokens.pid, tokens.tid, index};
    return true;
  }

  bool look_up_args(ParsedEvent& event) {
    if (is_read_from_text(event.phase))
      return event.args_json.empty() || is_valid_json(event.args_json);
    const std::string_view raw = event.args_json.empty() ? "{}" : raw_args_.text();
    return look_up(vocabulary_->arg_sets, raw, event.arg_set, [&]() -> std::optional<std::string> {
      if (!event.args_json.empty() && !is_valid_json(event.args_json)) return std::nullopt;
      return to_pattern(raw);
    });
  }

  bool look_up_pair(Vocabulary::Table<Vocabulary::Pair>& table, std::string_view first,
                    std::string_view second, std::uint32_t& index) {
    raw_pair_.clear();
    raw_pair_.append(first, true);
    raw_pair_.append(second);
    return look_up(table, raw_pair_.text(), index, [&]() -> std::optional<Vocabulary::Pair> {
      return Vocabulary::Pair{decode_token(first), decode_token(second)};
    });
  }

  struct KnownThread {
    std::string_view pid;
    std::string_view tid;
    std::uint32_t index;
  };

  TokenIndex index_;
  Vocabulary* vocabulary_ = nullptr;
  Tokens last_;
  std::optional<KnownThread> last_thread_;
  Scratch raw_args_;
  Scratch raw_pair_;
};

FullParser::FullParser() : implementation_(std::make_unique<Implementation>()) {}
FullParser::~FullParser() = default;

bool FullParser::parse(std::string_view json, Vocabulary& vocabulary,
                       std::vector<ParsedEvent>& events) {
  return implementation_->parse(json, vocabulary, events);
}

std::optional<Gaps> FullParser::last_gaps() const {
  return implementation_->last_gaps();
}

}  // namespace warpsight::chrome
