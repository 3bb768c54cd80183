#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"
#include "tests/support/files.h"

namespace warpsight::test {
namespace {

std::string trace_with(const std::string& name) {
  return R"([{"ph":"X","pid":1,"tid":1,"ts":0,"dur":1,"name":")" + name + R"("}])";
}

std::string name_in_trace(const std::string& bytes) {
  const auto run = import_one(bytes);
  return std::string(run.timeline->name(id_at<EventId>(0)));
}

std::string as_bytes(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

RC_GTEST_PROP(Encodings, ANameReadsTheSameFromEveryFormat, ()) {
  const auto piece = rc::gen::element<std::string>("caf", "\xE9", "\xE9\x85", "\xB5", "é", "😀",
                                                   "\xF0\x9F", "\xED\xA0\x80", "\xFF");
  std::string name = "f";
  for (const std::string& part : *rc::gen::container<std::vector<std::string>>(6, piece))
    name += part + "_";
  const std::string notebook =
      R"({"cells":[{"cell_type":"code","outputs":[{"text":"Name,Self CPU\n)" + name +
      R"(,1us"}]}]})";
  RC_ASSERT(name_in_trace(trace_with(name)) == valid_utf8(name));
  for (const std::string& table : {"Name,Self CPU\n" + name + ",1us\n", notebook})
    RC_ASSERT(import_one(table).summary.rows.at(0).name == valid_utf8(name));
}

TEST(Encodings, Utf16OfAnyLengthOpensByItsMark) {
  // Characters of two units fall on both sides of every buffer's end.
  std::u16string wide;
  std::string name;
  for (int i = 0; i < 50'000; ++i) {
    wide += u"é😀";
    name += "é😀";
  }
  const std::u16string trace =
      uR"([{"ph":"X","pid":1,"tid":1,"ts":0,"dur":1,"name":")" + wide + u'\xD800' + u"\"}]";
  for (const bool big_endian : {false, true}) {
    EXPECT_TRUE(name_in_trace(as_bytes(u"\uFEFF" + trace, big_endian)) == name + "\uFFFD");
    const auto table = import_one(as_bytes(u"\uFEFFName,Self CPU\r\ncafé,2µs\r\n", big_endian));
    EXPECT_EQ(table.summary.rows.at(0).name, "café");
    EXPECT_EQ(table.summary.rows.at(0).cpu_self, 2000);
  }
}

TEST(Encodings, Utf16WithNoMarkIsNeverReadInSilence) {
  const std::string trace = trace_with("f");
  EXPECT_THAT(import_error(as_bytes({trace.begin(), trace.end()}, false)),
              testing::HasSubstr("UTF-16 with no byte order mark"));
  const auto run = import_one(as_bytes(u"Name;Self CPU;# of Calls\nf;2ms;1\n", false));
  EXPECT_EQ(run.summary.rows.at(0).cpu_self, 2'000'000);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Repaired), 1);
}

TEST(Encodings, Windows1252SignsInNumbersGiveTheSameFigures) {
  const auto times = [](const std::vector<std::string>& cells) {
    std::string csv = "Name;Self CPU;# of Calls\n";
    for (const std::string& cell : cells)
      csv += "f" + std::to_string(csv.size()) + ";" + cell + ";1\n";
    std::vector<MaybeNanos> read;
    const auto run = import_one(csv);
    read.reserve(run.summary.rows.size());
    for (const SummaryRow& row : run.summary.rows) read.push_back(row.cpu_self);
    return read;
  };
  using testing::ElementsAre;
  EXPECT_THAT(times({"2,5\xB5s", "2,5 \xB5s", "1\240234,5ms", "1\222234,5ms", "\x96"}),
              ElementsAre(2500, 2500, 1'234'500'000, 1'234'500'000, std::nullopt));
  // Where units follow a no-break space, one sign in front of "s" is that space.
  EXPECT_THAT(times({"2,5\xA0s", "2,5\xA0ms", "2,5\xA0\xB5s"}),
              ElementsAre(2'500'000'000, 2'500'000, 2500));
}

}  // namespace
}  // namespace warpsight::test
