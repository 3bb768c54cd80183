#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/import/chrome/event_parser.h"

namespace warpsight::chrome {
namespace {

class Padded {
 public:
  explicit Padded(std::string text) : bytes_(std::move(text)) {
    bytes_.append(EventParser::kPadding, '7');
  }
  std::string_view text() const { return {bytes_.data(), bytes_.size() - EventParser::kPadding}; }

 private:
  std::string bytes_;
};

std::string described(const std::vector<ParsedEvent>& events, const Vocabulary& words) {
  std::string all;
  for (const ParsedEvent& event : events) {
    const auto& [name, category] = words.symbols.decoded[event.symbol];
    const auto& [pid, tid] = words.threads.decoded[event.thread];
    all += fmt::format(
        "{} {}/{} {}/{} {} {} id={} {} {} {} {} {}\n", int{event.phase}, name, category, pid, tid,
        event.start.value_or(-7), event.duration.value_or(-7), event.id, event.local_id,
        event.binds_enclosing, event.correlation, fmt::join(event.own_values.span(), ","),
        is_read_from_text(event.phase) ? event.args_json : words.arg_sets.decoded[event.arg_set]);
  }
  return all;
}

// Each # stands for a number.
constexpr std::array kOutlines = {
    R"({"ph":"X","name":"a1","pid":1,"tid":2,"ts":#,"dur":#,"args":{"External id":#}})",
    R"({"ph":"X","name":"a12","pid":1,"tid":2,"ts":#,"dur":#,"args":{"correlation":#,"n":4}})",
    R"({ "args": {"Ev Idx": #, "correlation": #}, "dur": # , "ts": "#", "name": "b", "ph": "X" })",
    R"({"ph":"f","id":#,"ts":#,"cat":"fwdbwd","name":"fwdbwd","bp":"e"})",
    R"({"ph":"s","id":#,"ts":#,"cat":"ac2g","name":"ac2g"})",
    R"({"ph":"b","id2":{"local":"#"},"ts":#,"name":"c"})",
    R"({"ph":"C","ts":#,"name":"d","args":{"Bytes":#}})",
    R"({"ph":"X","ts":#,"dur":1,"args":{"BeginNs":"#","EndNs":"#"}})",
    R"({"ph":"i","ts":5,"ts":#,"args":{"correlation":#},"args":{"Addr":#}})",
    R"({"ph":"i","ts":#,"args":{"correlation":#,"Addr":#,"Addr":1,"Addr":2,"Addr":3,"Addr":4,"correlation":#}})",
    R"({})"};

std::string some_number(std::mt19937& random) {
  constexpr std::array kOdd = {"0",     "-4",     "1e3",  "7.0", "0.5", "2.25",
                               "3.125", "1.2345", "null", "007", "5.",  "9000000000000000"};
  if (random() % 4 == 0) return kOdd[random() % kOdd.size()];
  std::string digits(1, static_cast<char>('1' + random() % 9));
  for (auto more = random() % (random() % 8 == 0 ? 21 : 10); more > 0; --more)
    digits += static_cast<char>('0' + random() % 10);
  return digits;
}

std::string some_list(std::mt19937& random) {
  std::string list = "[";
  for (auto count = random() % 8; count > 0; --count) {
    for (const char c : std::string_view(kOutlines[random() % kOutlines.size()]))
      list += c == '#' ? some_number(random) : std::string(1, c);
    if (count > 1) list += random() % 2 == 0 ? "," : " ,\n ";
  }
  if (list.size() > 1 && random() % 4 == 0)
    list[1 + random() % (list.size() - 1)] = "\"\\{}[],:0 \x01\x02"[random() % 12];
  return list + "]";
}

RC_GTEST_PROP(KnownForms, GiveWhatTheFullParserGives, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  for (int parser_count = 0; parser_count < 4; ++parser_count) {
    EventParser by_forms;
    FullParser in_full;
    Vocabulary words;
    for (int i = 0; i < 40; ++i) {
      const Padded list(some_list(random));
      std::vector<ParsedEvent> events;
      const bool is_valid = in_full.parse(list.text(), words, events);
      RC_ASSERT(by_forms.parse(list.text()) == is_valid);
      if (!is_valid) continue;
      RC_ASSERT(described(by_forms.events(), by_forms.vocabulary()) == described(events, words));
    }
  }
}

TEST(KnownForms, OneEventTeachesItsRepeatsAndNothingElse) {
  const Padded first(R"([{"ph":"X","name":"a","ts":1,"dur":2.5,"args":{"correlation":3}}])");
  FullParser parser;
  Vocabulary words;
  std::vector<ParsedEvent> events;
  ASSERT_TRUE(parser.parse(first.text(), words, events));
  KnownForms forms;
  forms.learn(first.text().substr(1, first.text().size() - 2), parser.last_gaps().value_or(Gaps()),
              events.data());

  const std::string repeat =
      R"({"ph":"X","name":"a","ts":1700000000000000.001,"dur":40,"args":{"correlation":123456789}})";
  ASSERT_EQ(forms.read(Padded(repeat + "]").text(), events), repeat.size());
  EXPECT_EQ(events.back().start, 1'700'000'000'000'000'001);
  EXPECT_EQ(events.back().duration, 40'000);
  EXPECT_EQ(events.back().correlation, 123'456'789);
  for (std::size_t at = 0; at < repeat.size(); ++at) {
    std::string other = repeat;
    other[at] = '_';
    EXPECT_EQ(forms.read(Padded(other + "]").text(), events), 0) << other;
    EXPECT_EQ(forms.read(Padded(repeat.substr(0, at) + "]").text(), events), 0) << at;
  }
}

}  // namespace
}  // namespace warpsight::chrome
