#include "storage/model/secrets.h"

#include <algorithm>
#include <cctype>
#include <cstdint>

#include "base/text.h"
#include "storage/model/marks.h"
#include "storage/model/secret_names.h"
#include "storage/model/spilled_timeline.h"

// Secrets are marked byte by byte, through any levels of quotes, and replaced in the end. So the
// quotes stay balanced, and text with no secret is never rewritten.
namespace warpsight {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kBlanksAndQuotes = " \t\r\n'\"\\";
constexpr std::size_t kNone = std::string_view::npos;
constexpr int kDeepest = 12;

enum class Byte : std::uint8_t { Public, SecretBegins, Secret };
using Bytes = std::vector<Byte>;

bool is_one_of(std::string_view set, char c) {
  return set.find(c) != kNone;
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || is_one_of("_-.", c);
}

// A word as the program gets it.
struct Word {
  std::string text;
  std::vector<bool> is_quoted;
  Bytes bytes;
  // Where each byte was in the line, from its backslash if it had one.
  std::vector<std::pair<std::size_t, std::size_t>> origins;

  void hide(std::size_t from, std::size_t to) {
    for (std::size_t at = from; at < to; ++at)
      bytes[at] = at == from && bytes[at] != Byte::Secret ? Byte::SecretBegins : Byte::Secret;
  }
};

// As a shell does, but a quote may stay open, and only blanks end a word.
std::vector<Word> split(std::string_view line) {
  std::vector<Word> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const char next = at + 1 < line.size() ? line[at + 1] : '\0';
    if (quote == 0 && (is_one_of(kBlanks, c) || (c == '\\' && next == '\n'))) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
      continue;
    }
    const bool is_escape =
        c == '\\' && (quote == 0 ? next != 0 : quote == '"' && is_one_of("\"\\$`", next));
    const std::size_t from = at;
    if (is_escape) ++at;
    Word& word = words.back();
    word.text += line[at];
    word.is_quoted.push_back(quote != 0 || is_escape);
    word.bytes.push_back(Byte::Public);
    word.origins.emplace_back(from, at);
  }
  return words;
}

// "$HF_TOKEN" or "$(cat file)" only says where the secret is.
bool is_harmless(std::string_view value) {
  if (value.starts_with("$(")) return true;
  if (value.starts_with('$') && value.size() > 1 && !is_digit(value[1]))
    return value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_{}", 1) == kNone;
  const std::string lower = to_lower(value);
  return lower == "true" || lower == "false" || lower == "none" || lower == "null";
}

bool is_scheme(std::string_view word) {
  const std::string lower = to_lower(word);
  return lower == "bearer" || lower == "basic" || lower == "token";
}

// From `from` to the end of the word, less the punctuation of the command or call around it.
void hide_value(Word& word, std::size_t from) {
  const auto is_punctuation = [&word](std::size_t at) {
    return !word.is_quoted[at] && is_one_of(";&|,)]}", word.text[at]);
  };
  std::size_t to = word.text.size();
  if (from < to && word.is_quoted[from]) {
    for (to = from; to < word.text.size() && !is_punctuation(to);) ++to;
  }
  while (to > from && is_punctuation(to - 1)) --to;
  if (!is_harmless(std::string_view(word.text).substr(from, to - from))) word.hide(from, to);
}

// The name that ends at `end`.
std::string_view name_before(std::string_view text, std::size_t end) {
  std::size_t begin = end;
  while (begin > 0 && is_name_character(text[begin - 1])) --begin;
  return text.substr(begin, end - begin);
}

// The name that is given a value at `end`, as NAME or as environ["NAME"].
std::string_view name_assigned(std::string_view text, std::size_t end) {
  return name_before(text, end > 0 && text[end - 1] == ']' ? end - 1 : end);
}

// A header or a key of JSON. In "first token: 5 ms" the colon is only prose.
bool colon_follows_secret_name(const Word& word, std::size_t colon) {
  const std::string_view name = name_before(word.text, colon);
  if (contains(word.text.substr(colon, 3), "::") || word.text.substr(colon, 3) == "://" ||
      !names_a_secret(name))
    return false;
  const bool is_json = word.is_quoted[colon - 1] && !word.is_quoted[colon];
  return is_json || name.size() > std::string_view("token").size();
}

// NAME=VALUE, NAME: VALUE and ?NAME=VALUE&. Says whether the value is in the next word.
bool hide_named_values(Word& word) {
  const std::string_view text = word.text;
  // What follows a blank or a quote inside quotes is a command or a text of its own.
  const std::size_t inner = text.find_first_of(kBlanksAndQuotes);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (word.bytes[at] != Byte::Public || (at > inner && word.is_quoted[at])) continue;
    if (text[at] == '=') {
      const std::string_view name = name_assigned(text, at);
      const bool is_in_query = at > name.size() && is_one_of("?&", text[at - name.size() - 1]) &&
                               !text.substr(0, at - name.size()).ends_with("&&");
      const std::string lower = to_lower(name);
      if (is_in_query && (names_a_secret(name) || lower == "sig" || lower.ends_with("signature"))) {
        word.hide(at + 1, std::min(text.find('&', at), text.size()));
      } else if (names_a_secret(name)) {
        hide_value(word, at + 1);
      }
    } else if (text[at] == ':' && colon_follows_secret_name(word, at)) {
      std::size_t from = text.find_first_not_of(kBlanks, at + 1);
      if (from == kNone) return true;
      const std::string_view head = text.substr(from, 8);
      if (const std::string_view first = head.substr(0, head.find(' ')); is_scheme(first)) {
        from += first.size() + 1;
        if (from >= text.size()) return true;
      }
      hide_value(word, from);
    }
  }
  return false;
}

// https://user:PASSWORD@host, and https://TOKEN@host.
void hide_credentials_in_urls(Word& word) {
  const std::string_view text = word.text;
  for (std::size_t at = text.find("://"); at != kNone; at = text.find("://", at + 1)) {
    const std::size_t begin = at + 3;
    const std::string_view host = text.substr(begin, text.find_first_of("/ \t\n", begin) - begin);
    const std::size_t end = host.rfind('@');
    if (end == kNone) continue;
    if (const std::size_t colon = host.find(':'); colon < end) {
      if (!is_harmless(host.substr(colon + 1, end - colon - 1)))
        word.hide(begin + colon + 1, begin + end);
    } else if (contains(name_before(text, at), "http") && !is_harmless(host.substr(0, end))) {
      word.hide(begin, begin + end);
    }
  }
}

void hide_known_tokens(Word& word) {
  const std::string_view text = word.text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > 0 && is_name_character(text[at - 1])) continue;
    const std::size_t length = known_token_length(text.substr(at));
    word.hide(at, at + length);
    at += length;
  }
}

// What the words so far say about the next.
class Context {
 public:
  // Hides what is a secret by its place alone. Says whether the word is a script, as after `sh -c`.
  bool read(Word& word) {
    const std::string& text = word.text;
    const bool is_option = text.starts_with("--");
    if (wants_value && is_scheme(text) && !previous_.starts_with('-')) return false;
    if (wants_value && !is_option) hide_value(word, 0);
    if (has_curl_ && (previous_ == "-u" || previous_ == "--user") && contains(text, ":"))
      hide_value(word, text.find(':') + 1);
    if (previous_ == "login" && has_wandb_ && !is_option) hide_value(word, 0);
    if (has_mysql_ && text.starts_with("-p")) hide_value(word, 2);
    const bool is_script = previous_.size() <= 4 && previous_.starts_with('-') &&
                           !previous_.starts_with("--") && previous_.ends_with('c');

    const bool ends_command = text.ends_with(';') || text == "&&" || text == "||" || text == "|";
    // vLLM takes any number of keys, and Detectron's --opts takes names and values in turn.
    has_more_keys_ = (has_vllm_ && text.starts_with("--api-key")) ||
                     (has_more_keys_ && !is_option && !ends_command);
    is_in_pairs_ = text == "--opts" || (is_in_pairs_ && !is_option && !ends_command);
    const bool is_bare_option =
        (text.starts_with('-') || is_in_pairs_) && std::ranges::all_of(text, is_name_character);
    wants_value = has_more_keys_ || (is_bare_option && names_a_secret(text)) ||
                  (text == "-p" && takes_password_) ||
                  (text == "=" && names_a_secret(name_assigned(previous_, previous_.size()))) ||
                  text == "Bearer";
    const std::string_view program = name_before(text, text.size());
    has_curl_ |= program == "curl";
    has_vllm_ |= program.starts_with("vllm");
    has_mysql_ = program.starts_with("mysql") || (has_mysql_ && !ends_command);
    has_wandb_ = program == "wandb" || (has_wandb_ && text == "login");
    takes_password_ = program == "sshpass" || text == "login" ||
                      (takes_password_ && previous_ != "-p" && !ends_command);
    previous_ = text;
    return is_script;
  }

  bool wants_value = false;

 private:
  std::string previous_;
  bool has_curl_ = false;
  bool has_mysql_ = false;
  bool has_vllm_ = false;
  bool has_wandb_ = false;
  bool has_more_keys_ = false;
  bool is_in_pairs_ = false;
  bool takes_password_ = false;
};

// echo PASSWORD | docker login --password-stdin
void hide_piped_passwords(std::vector<Word>& words) {
  Word* echoed = nullptr;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::string& text = words[i].text;
    if (text == "|") echoed = words[i - 2].text == "cat" ? nullptr : &words[i - 1];
    if (echoed && (text.starts_with("--password-stdin") || text.starts_with("--with-token")))
      hide_value(*echoed, 0);
  }
}

Bytes find_in_line(std::string_view line, int depth);

void find_in_words(std::vector<Word>& words, int depth) {
  hide_piped_passwords(words);
  Context context;
  for (Word& word : words) {
    const bool is_script = context.read(word);
    const bool has_words = word.text.find_first_of(kBlanksAndQuotes) != kNone && depth < kDeepest;
    if (!is_script || !has_words) context.wants_value |= hide_named_values(word);
    hide_credentials_in_urls(word);
    hide_known_tokens(word);
    if (!has_words) continue;
    const Bytes inner = find_in_line(word.text, depth + 1);
    for (std::size_t at = 0; at < inner.size(); ++at) {
      if (word.bytes[at] == Byte::Public) word.bytes[at] = inner[at];
    }
  }
}

Bytes find_in_line(std::string_view line, int depth) {
  std::vector<Word> words = split(line);
  find_in_words(words, depth);
  Bytes bytes(line.size(), Byte::Public);
  for (const Word& word : words) {
    for (std::size_t at = 0; at < word.text.size(); ++at) {
      if (word.bytes[at] == Byte::Public) continue;
      bytes[word.origins[at].first] = Byte::Secret;
      bytes[word.origins[at].second] = word.bytes[at];
    }
  }
  return bytes;
}

std::string without_secrets(std::string_view text, const Bytes& bytes) {
  std::string masked;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (bytes[at] == Byte::Public) masked += text[at];
    if (bytes[at] == Byte::SecretBegins) masked += kMask;
  }
  return masked;
}

std::string masked_json(const JsonMember& member, int depth) {
  const std::string& json = member.json;
  if (json.starts_with('"')) {
    const std::string text = json_unquote(json);
    const bool is_secret = member.key != "key" && names_a_secret(member.key) && !text.empty();
    const std::string masked = is_secret ? std::string(kMask) : mask_secrets(text);
    return masked == text ? json : json_quote(masked);
  }
  if (depth == kDeepest || !contains(json, "\"")) return json;
  const std::vector<JsonMember> members = json_members(json);
  std::vector<JsonMember> masked = members;
  const auto is_text = [](const JsonMember& each) { return each.json.starts_with('"'); };
  if (json.starts_with('[') && std::ranges::all_of(members, is_text)) {
    // It may be a program's arguments.
    std::vector<std::string> words;
    words.reserve(members.size());
    for (const JsonMember& each : members) words.push_back(json_unquote(each.json));
    const std::vector<std::string> masked_words = mask_secrets_in_words(words);
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (masked_words[i] != words[i]) masked[i].json = json_quote(masked_words[i]);
    }
  } else {
    for (JsonMember& each : masked) each.json = masked_json(each, depth + 1);
  }
  if (masked == members) return json;
  if (json.starts_with('{')) return json_object(masked);
  std::string list;
  for (const JsonMember& each : masked) list.append(list.empty() ? "[" : ",") += each.json;
  return list + ']';
}

template <class AnyTimeline>
void mask_names(AnyTimeline& timeline) {
  for (Process& process : timeline.processes) {
    process.name = mask_secrets(process.name);
    process.labels = mask_secrets(process.labels);
  }
  for (Thread& thread : timeline.threads) thread.name = mask_secrets(thread.name);
}

}  // namespace

std::vector<std::string> mask_secrets_in_words(const std::vector<std::string>& words) {
  std::vector<Word> marked;
  marked.reserve(words.size());
  for (const std::string& text : words)
    marked.push_back({text, std::vector(text.size(), true), Bytes(text.size(), Byte::Public), {}});
  find_in_words(marked, 0);
  std::vector<std::string> masked;
  masked.reserve(words.size());
  for (const Word& word : marked) masked.push_back(without_secrets(word.text, word.bytes));
  return masked;
}

std::string mask_secrets(std::string_view text) {
  // A word costs many times its size, so a huge text goes piece by piece. No command is that long.
  constexpr std::size_t kPiece = std::size_t{2} << 20;
  std::string masked;
  for (std::size_t at = 0; at < text.size(); at += kPiece) {
    const std::string_view piece = text.substr(at, kPiece);
    masked += without_secrets(piece, find_in_line(piece, 0));
  }
  return masked;
}

std::string mask_secrets_in_json(const JsonMember& member) {
  return member.key == kMarksKey ? member.json : masked_json(member, 0);
}

void mask_secrets(Run& run) {
  run.label = mask_secrets(run.label);
  // Any other source is the name of a file, which a save must still recognise.
  if (run.format == "warpsight-recording") run.source = mask_secrets(run.source);
  for (JsonMember& member : run.metadata) member.json = mask_secrets_in_json(member);
  if (run.timeline) mask_names(*run.timeline);
}

void mask_secrets(SpilledRun& spilled) {
  mask_secrets(spilled.run);
  mask_names(spilled.timeline);
}

}  // namespace warpsight
