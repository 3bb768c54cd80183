#include <csignal>
#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/shell_word.h"
#include "storage/import/formats.h"
#include "tests/storage/import/databases.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using test::import_error;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// PATH holds only a folder for a stand-in of nsys, so that a real one is never run.
class NsysReport : public testing::Test {
 protected:
  NsysReport() {
    setenv("PATH", tools.path().c_str(), 1);
    test::write_file(report, "NVIDIA Tegra Profiler Report 1.\n");
  }
  ~NsysReport() override { setenv("PATH", path.c_str(), 1); }

  void install_nsys(const std::string& script) const {
    test::write_file(tools.path() / "nsys", "#!/bin/sh\nPATH=" + shell_word(path) + "\ncd " +
                                                shell_word(tools.path().string()) + '\n' + script);
    fs::permissions(tools.path() / "nsys", fs::perms::owner_all);
  }
  std::string error() {
    try {
      Importer(progress, built_in_formats()).read_path(report);
    } catch (const Error& refusal) {
      return refusal.what();
    }
    return "accepted";
  }

  const std::string path = std::getenv("PATH");
  const TemporaryFolder tools;
  const TemporaryFolder data;
  const fs::path report = data.path() / "my $run.nsys-rep";
  Progress progress;
};

TEST_F(NsysReport, SaysWhatToRunWithoutNsys) {
  const std::string stem = (data.path() / "my $run").string();
  EXPECT_THAT(error(), EndsWith("nsys export --type sqlite --output '" + stem + ".sqlite' '" +
                                stem + ".nsys-rep'"));
}

TEST_F(NsysReport, DoesNotStopAFolderThatHoldsItsExport) {
  test::write_file(data.path() / "my $run.sqlite", test::export_with_kernel("add"));
  EXPECT_EQ(Importer(progress, built_in_formats()).read_path(data.path()).size(), 1U);
}

TEST_F(NsysReport, IsConvertedAwayFromItsFolder) {
  test::write_file(tools.path() / "export", test::export_with_kernel("add"));
  install_nsys(R"(test "$1 $2 $3 $4" = "export --type sqlite --output" && grep -q Tegra "$6" &&
                  echo upgraded > "$6" && touch "$6.lock" && printf %s "$5" > output && cp export "$5")");
  const auto runs = Importer(progress, built_in_formats()).read_path(report);
  EXPECT_EQ(runs.at(0).timeline->name(EventId{0}), "add");
  EXPECT_EQ(runs.at(0).label, "my $run");
  EXPECT_THAT(test::read_file(report), HasSubstr("Tegra"));
  EXPECT_EQ(std::distance(fs::directory_iterator(data.path()), {}), 1);
  EXPECT_FALSE(fs::exists(test::read_file(tools.path() / "output")));
}

TEST_F(NsysReport, AndItsExportAreOneRun) {
  test::write_file(tools.path() / "export", test::export_with_kernel("add"));
  test::write_file(data.path() / "my $run.sqlite", test::export_with_kernel("add"));
  install_nsys(R"(cp export "$5")");
  const auto runs = Importer(progress, built_in_formats()).read_path(data.path());
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_THAT(runs[0].source, EndsWith(".sqlite"));
}

TEST_F(NsysReport, PassesOnWhyNsysFailed) {
  install_nsys(R"(printf '[1%%   ]\r[5%%==  ]\n'; echo 'Version 9 is unknown' >&2; exit 1)");
  EXPECT_THAT(error(), HasSubstr("nsys export failed: Version 9 is unknown."));
  install_nsys("exit 0");
  EXPECT_THAT(error(), HasSubstr("it gave no reason"));
}

TEST_F(NsysReport, EndsNsysWhenCancelled) {
  install_nsys("echo $$ > new; mv new pid; exec sleep 60");
  const std::jthread user([this](const std::stop_token& stop) {
    while (!fs::exists(tools.path() / "pid") && !stop.stop_requested()) std::this_thread::yield();
    progress.cancel();
  });
  ASSERT_THROW(error(), Cancelled);
  EXPECT_EQ(kill(std::stoi(test::read_file(tools.path() / "pid")), 0), -1);
}

TEST(ShellWord, QuotesWhatAShellWouldRead) {
  EXPECT_EQ(shell_word("runs/a-1.qdrep"), "runs/a-1.qdrep");
  EXPECT_EQ(shell_word("it's; here"), R"('it'\''s; here')");
  EXPECT_EQ(shell_word("-o"), "./-o");
  EXPECT_EQ(shell_word(""), "''");
}

TEST(Unreadable, NamesTheFormatAndTheNextStep) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 3\n", "Git LFS"},
      {"7z\xbc\xaf\x27\x1c\x01", "unpack it"},
      {"\177ELF\2\1\1\0\0\0\3"s, "binary file"},
      {std::string(4096, '\0'), "binary file"},
  };
  for (const auto& [bytes, advice] : cases) {
    EXPECT_THAT(import_error(bytes), HasSubstr(advice));
    EXPECT_THROW(test::import_all(bytes), NotAProfile) << advice;
  }
}

// The same PATH serves for a stand-in of ncu.
class NcuRep : public NsysReport {
 protected:
  NcuRep() { test::write_file(report, "NVR\0\2\0\0\0\x08\x07"s); }
  void install_ncu(const std::string& script) const {
    install_nsys(script);
    fs::rename(tools.path() / "nsys", tools.path() / "ncu");
  }
};

TEST_F(NcuRep, IsNotPassedOverWithoutNcu) {
  test::write_file(data.path() / "b.sqlite", test::export_with_kernel("add"));
  EXPECT_THAT([&] { Importer(progress, built_in_formats()).read_path(data.path()); },
              testing::ThrowsMessage<Error>(HasSubstr("ncu --import")));
}

TEST_F(NcuRep, IsConvertedFromACopy) {
  test::write_file(
      tools.path() / "printed",
      R"csv("ID","Process ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"
"0","7","add","GPU Speed Of Light Throughput","Duration","ns","2048"
)csv");
  install_ncu(
      R"(test "$1 $3" = "--import --csv" && grep -q NVR "$2" && echo new > "$2" && cat printed)");
  const auto runs = Importer(progress, built_in_formats()).read_path(report);
  EXPECT_EQ(runs.at(0).metrics.at(0).kernel, "add");
  EXPECT_EQ(runs.at(0).source, report.string());
  EXPECT_THAT(test::read_file(report), testing::StartsWith("NVR"));
}

TEST_F(NcuRep, PassesOnWhatNcuSaid) {
  install_ncu("echo '==ERROR== Failed to load report'; exit 1");
  EXPECT_THAT(error(), AllOf(HasSubstr("Failed to load report"), HasSubstr("ncu --import")));
  install_ncu("echo No kernels were profiled");
  EXPECT_THAT(error(), HasSubstr("printed no metrics: No kernels were profiled"));
}

TEST(Unreadable, LeavesLogsToTheTextFormats) {
  for (const std::string& log : {"\n\n\x1b[31mred\x1b[0m\r\b/device:GPU:0\n"s,
                                 "started\n" + std::string(4096, '\0') + "started again\n"}) {
    EXPECT_THAT(import_error(log), AllOf(Not(HasSubstr("binary")), Not(HasSubstr("protobuf")),
                                         Not(HasSubstr("XPlane"))));
  }
}

}  // namespace
}  // namespace warpsight
