#include "storage/import/text/scan/clean.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/text.h"

namespace warpsight::text {
namespace {

constexpr char kEscape = '\x1B';
constexpr char32_t kNothing = 0;

struct Character {
  char32_t code = kNothing;
  std::size_t length = 1;  // In the input.
};

constexpr auto kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) plain[byte] = byte != '&';
  plain['\t'] = true;
  return plain;
}();

std::size_t plain_length(std::string_view text) {
  const auto is_plain = [](char c) { return kIsPlain[static_cast<unsigned char>(c)]; };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
}

std::size_t escape_sequence_length(std::string_view text) {
  if (text.size() < 2) return 1;
  // A window title or a link runs to a bell or to the next escape.
  if (text[1] == ']') return std::min(text.find_first_of("\a\x1B", 2), text.size());
  if (text[1] != '[') return std::min<std::size_t>(text[1] == '(' ? 3 : 2, text.size());
  std::size_t at = 2;
  while (at < text.size() && text[at] >= ' ' && text[at] < '@') ++at;
  return std::min(at + 1, text.size());
}

Character entity(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char32_t>, 8> kNamed = {{{"&lt;", '<'},
                                                                            {"&gt;", '>'},
                                                                            {"&amp;", '&'},
                                                                            {"&quot;", '"'},
                                                                            {"&apos;", '\''},
                                                                            {"&nbsp;", ' '},
                                                                            {"&micro;", 0xB5},
                                                                            {"&hellip;", 0x2026}}};
  for (const auto& [name, code] : kNamed) {
    if (text.starts_with(name)) return {code, name.size()};
  }
  const std::size_t end = text.substr(0, 10).find(';');
  if (!text.starts_with("&#") || end == std::string_view::npos) return {'&'};
  const bool is_hex = text[2] == 'x';
  std::uint32_t code = 0;
  const char* last = text.data() + end;
  const char* stop =
      std::from_chars(text.data() + (is_hex ? 3 : 2), last, code, is_hex ? 16 : 10).ptr;
  return stop == last && code > 0 && code < 0xD800 ? Character{code, end + 1} : Character{'&'};
}

Character next_character(std::string_view text) {
  if (text[0] == kEscape) return {kNothing, escape_sequence_length(text)};
  if (text[0] == '&') return entity(text);
  std::string_view rest = text;
  const char32_t code = take_character(rest);
  return {code, text.size() - rest.size()};
}

char32_t simplified(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  if (code < ' ' || within(0x7F, 0x9F)) return code == '\t' ? code : kNothing;
  if (code == 0xAD || code == 0x200B || code == 0x2060 || code == 0xFEFF) return kNothing;
  if (code == 0xA0 || within(0x2000, 0x200A) || code == 0x202F || code == 0x205F ||
      code == 0x3000) {
    return ' ';
  }
  if (within(0xFF01, 0xFF5E)) return code - 0xFF01 + '!';
  if (code == U'−' || code == U'─' || code == U'━' || code == U'═') return '-';
  if (code == U'’') return '\'';  // Groups digits in Switzerland.
  if (code == U'│' || code == U'┃' || code == U'║') return '|';
  return within(0x250C, 0x2570) ? '+' : code;
}

std::string_view without_closing_tags(std::string_view line) {
  if (!line.ends_with('>')) return line;
  for (const std::string_view tag : {"</pre>", "</code>", "<br>", "<br/>", "<br />"}) {
    if (line.ends_with(tag)) line.remove_suffix(tag.size());
  }
  return line;
}

}  // namespace

std::string_view clean_line(std::string_view line, std::string& buffer) {
  line = without_closing_tags(line);
  std::size_t plain = plain_length(line);
  if (plain == line.size()) return line;
  buffer.clear();
  while (plain < line.size()) {
    if (plain > 0) buffer += line.substr(0, plain);
    const Character character = next_character(line.substr(plain));
    const char32_t code = simplified(character.code);
    if (code > 0x7F) {
      append_utf8(buffer, code);
    } else if (code != kNothing) {
      buffer += static_cast<char>(code);
    }
    line.remove_prefix(plain + character.length);
    plain = plain_length(line);
  }
  buffer += line;
  return buffer;
}

}  // namespace warpsight::text
