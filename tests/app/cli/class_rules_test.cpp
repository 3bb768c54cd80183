#include "analysis/names/class_rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

class ClassRules : public testing::Test, protected Command {
 protected:
  void TearDown() override { set_class_rules(""); }

  std::string trace() const {
    return file("trace.json", Trace()
                                  .kernel("void my::ring<8>(int)", 0, 10, 300)
                                  .kernel("ncclDevKernel_AllReduce", 2, 400, 20)
                                  .json());
  }
};

TEST_F(ClassRules, WinOverOursHoweverTheFileWasSaved) {
  const std::string plain = "# ours\n\n^ring -> communication\nnccl -> <b>Mine</b>\nring -> Late";
  std::string windows = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  for (const char c : plain) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    wide += {c, '\0'};
  }
  for (const std::string& text : {plain, windows, wide}) {
    const auto report = json({"analyze", trace(), "--classes", file("rules.txt", text)})["runs"][0];
    EXPECT_EQ(report["gpus"][0]["comm_ns"], 300'000);
    EXPECT_EQ(report["kernel_classes"][0]["name"], "Communication");
    EXPECT_EQ(report["kernel_classes"][1]["name"], "<b>Mine</b>");
  }
  EXPECT_EQ(json({"analyze", trace()})["runs"][0]["gpus"][0]["comm_ns"], 20'000);
}

TEST_F(ClassRules, ABadFileIsNamedWithItsLineAndCause) {
  for (const auto& [rule, cause] : {std::pair("ring", "PATTERN -> CLASS"),
                                    {"ring( -> Mine", "not a regular expression"},
                                    {"-> Mine", "no pattern"},
                                    {"ring ->", "no class"},
                                    {"ring -> \x1B[31m", "control character"},
                                    {"ring -> caf\xE9", "not UTF-8"}}) {
    const Outcome outcome =
        run({"table", trace(), "--classes", file("bad.txt", std::string("a -> B\n") + rule)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err,
                testing::AllOf(HasSubstr("bad.txt"), HasSubstr("line 2"), HasSubstr(cause)));
  }
  EXPECT_THAT(run({"info", trace(), "--classes", path("none.txt")}).err, HasSubstr("cannot open"));
}

}  // namespace
}  // namespace warpsight::test
