#include "storage/import/chrome/known_forms.h"

#include <algorithm>
#include <bit>

#include "storage/import/chrome/tokens.h"

namespace warpsight::chrome {
namespace {

// What stands for a gap in the outline of a form.
constexpr char kIntegerGap = '\x01';
constexpr char kTimeGap = '\x02';

// Longer events are rare, and would crowd out the others.
constexpr std::size_t kLongestForm = 16 << 10;

constexpr std::array<std::uint64_t, 9> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

bool is_gap(char c) {
  return c == kIntegerGap || c == kTimeGap;
}

// Adds up to eight digits to `value` with no loop, and returns their count.
// GCC would not inline it in a unit of this size, and it runs for every number.
[[gnu::always_inline]] inline std::size_t read_eight_digits(const char* at, std::uint64_t& value) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, at, 8);
  word ^= kOnes * '0';  // Only digits are now below 10.
  const std::uint64_t others = (word | (word + kOnes * (128 - 10))) & (kOnes << 7);
  const auto count = static_cast<std::size_t>(std::countr_zero(others)) / 8;
  if (count == 0) return 0;
  // With zeros in front, neighbours are joined into pairs, then fours, then all eight.
  word <<= 64 - 8 * count;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  value = value * kPowersOfTen[count] + ((word * 10'000 + (word >> 32)) & 0xFFFFFFFF);
  return count;
}

// Takes the number at `at`: an integer, or microseconds as nanoseconds. It refuses some that the
// full parser reads, and gives the same value for all others. What follows it is left to the form.
inline bool take_number(char gap, const char*& at, std::uint64_t& value) {
  value = 0;
  std::size_t digits = read_eight_digits(at, value);
  if (digits == 8) digits += read_eight_digits(at + 8, value);
  if (digits == 0 || (*at == '0' && digits > 1)) return false;
  at += digits;
  if (gap == kIntegerGap) return true;
  if (value >= kTooManyMicroseconds) return false;
  std::size_t decimals = 0;
  if (*at == '.') {
    decimals = read_eight_digits(at + 1, value);
    if (decimals == 0 || decimals > 3) return false;
    at += 1 + decimals;
  }
  value *= kPowersOfTen[3 - decimals];
  return true;
}

bool is_whole_number(char gap, std::string_view text) {
  const char* at = text.data();
  std::uint64_t value = 0;
  return take_number(gap, at, value) && at == text.data() + text.size();
}

}  // namespace

void KnownForms::learn(std::string_view text, const Gaps& gaps, const ParsedEvent* event) {
  if (std::endian::native != std::endian::little || text.size() > kLongestForm ||
      std::ranges::any_of(text, is_gap))
    return;
  Form form;
  if (event != nullptr) form.event = *event;
  struct Gap {
    std::string_view number;
    char kind;
    std::uint8_t* place;
  };
  std::vector<Gap> all = {{gaps.start, kTimeGap, &form.start},
                          {gaps.duration, kTimeGap, &form.duration},
                          {gaps.id, kIntegerGap, &form.id}};
  for (std::size_t i = 0; i < kMaxOwnValues; ++i)
    all.push_back({gaps.own_values[i], kIntegerGap, i == 0 ? &form.first_own_value : nullptr});
  std::erase_if(all, [](const Gap& gap) { return gap.number.empty(); });
  std::ranges::sort(all, {}, [](const Gap& gap) { return gap.number.data(); });

  std::string outline;
  const char* copied = text.data();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Gap& gap = all[i];
    if (!is_whole_number(gap.kind, gap.number)) return;
    if (gap.place != nullptr) *gap.place = static_cast<std::uint8_t>(i);
    outline.append(copied, gap.number.data()) += gap.kind;
    copied = gap.number.data() + gap.number.size();
  }
  outline.append(copied, text.data() + text.size());
  if (gaps.correlation)
    form.correlation = static_cast<std::uint8_t>(form.first_own_value + *gaps.correlation);
  insert(outline, form);
}

// No outline is the start of another, since each is one whole object.
void KnownForms::insert(std::string_view outline, const Form& form) {
  for (std::uint32_t parent = 0; !outline.empty();) {
    std::uint32_t node = nodes_[parent].child;
    while (node != 0 && nodes_[node].first != outline.front()) node = nodes_[node].sibling;
    if (node == 0) return add_branch(parent, outline, form);
    const std::string_view held(text_.data() + nodes_[node].begin, text_.data() + nodes_[node].end);
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(held, outline).in1 - held.begin());
    if (shared < held.size()) split(node, shared);
    outline.remove_prefix(shared);
    parent = node;
  }
}

void KnownForms::split(std::uint32_t node, std::size_t length) {
  Node tail = nodes_[node];
  tail.begin += static_cast<std::uint32_t>(length);
  tail.first = text_[tail.begin];
  tail.sibling = 0;
  nodes_[node].end = tail.begin;
  nodes_[node].child = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back(tail);
}

void KnownForms::add_branch(std::uint32_t parent, std::string_view rest, const Form& form) {
  while (!rest.empty()) {
    const std::string_view piece(rest.begin(), std::find_if(rest.begin() + 1, rest.end(), is_gap));
    const auto node = static_cast<std::uint32_t>(nodes_.size());
    nodes_.push_back({.begin = static_cast<std::uint32_t>(text_.size()),
                      .end = static_cast<std::uint32_t>(text_.size() + piece.size()),
                      .form = static_cast<std::uint32_t>(forms_.size()),
                      .first = piece.front()});
    text_ += piece;
    // Common forms are met early, so newcomers go last. A gap goes first, to win over one digit.
    std::uint32_t* link = &nodes_[parent].child;
    while (*link != 0 && !is_gap(piece.front())) link = &nodes_[*link].sibling;
    nodes_[node].sibling = std::exchange(*link, node);
    rest.remove_prefix(piece.size());
    parent = node;
  }
  forms_.push_back(form);
}

std::size_t KnownForms::read(std::string_view text, std::vector<ParsedEvent>& events) const {
  std::array<std::uint64_t, kMostGaps> values;
  std::array<std::string_view, kMostGaps> numbers;
  std::size_t gaps = 0;
  const char* at = text.data();
  const char* end = at + text.size();
  const Node* node = nodes_.data();
  do {
    if (at == end) return 0;
    for (std::uint32_t next = node->child;; next = node->sibling) {
      if (next == 0) return 0;
      node = &nodes_[next];
      if (is_gap(node->first) ? is_digit(*at) : node->first == *at) break;
    }
    if (is_gap(node->first)) {
      const char* number = at;
      if (!take_number(node->first, at, values[gaps])) return 0;
      numbers[gaps++] = {number, at};
    } else {
      ++at;
    }
    const std::size_t length = node->end - node->begin - 1;
    if (at + length > end || std::memcmp(at, text_.data() + node->begin + 1, length) != 0) return 0;
    at += length;
  } while (node->child != 0);

  if (const Form& form = forms_[node->form]; form.event) {
    ParsedEvent& event = events.emplace_back(*form.event);
    if (form.start != kNoGap) event.start = static_cast<Nanos>(values[form.start]);
    if (form.duration != kNoGap) event.duration = static_cast<Nanos>(values[form.duration]);
    if (form.id != kNoGap) event.id = numbers[form.id];
    if (form.correlation != kNoGap) event.correlation = values[form.correlation];
    for (std::size_t i = 0; i < event.own_values.count; ++i)
      event.own_values.values[i] = static_cast<std::int64_t>(values[form.first_own_value + i]);
  }
  return static_cast<std::size_t>(at - text.data());
}

}  // namespace warpsight::chrome
