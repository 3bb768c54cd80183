#include "app/engine/save.h"

#include <csignal>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "app/engine/output_kind.h"
#include "base/replace_file.h"
#include "base/temporary_folder.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

namespace fs = std::filesystem;

class Save : public testing::Test {
 protected:
  Save() { write_file(path, old); }

  void expect_only_the_old_file() const {
    EXPECT_TRUE(read_file(path) == old);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 1);
  }

  std::string old = read_file(source_path("tests/fixtures/version-1.warpsight"));
  TemporaryFolder folder;
  fs::path path = folder.path() / "runs.warpsight";
  std::vector<RunPtr> runs = {random_trace(1, 2000).run()};
  Progress progress;
};

TEST_F(Save, AFullDiskLeavesTheOldFile) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t room : {0, 5000, 100'000}) {
    const rlimit small{room, usual.rlim_max};
    int failures = 0;
    setrlimit(RLIMIT_FSIZE, &small);
    for (const bool as_json : {false, true}) {
      try {
        as_json ? export_trace(*runs[0], folder.path() / "new.json", progress)
                : save_runs(runs, path, progress);
      } catch (const Error&) {
        ++failures;
      }
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(failures, 2);
    expect_only_the_old_file();
  }
}

TEST_F(Save, CancellingLeavesTheOldFile) {
  progress.cancel();
  EXPECT_THROW(save_runs(runs, path, progress), Cancelled);
  expect_only_the_old_file();
}

TEST_F(Save, AKillLeavesTheOldFile) {
  const auto die_while_writing = [](const fs::path& draft) {
    write_file(draft, "half of");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(replace_file(path, die_while_writing), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(read_file(path) == old);
}

TEST_F(Save, KeepsLinksAndPermissions) {
  const fs::perms mine = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, mine);
  fs::create_symlink(path, folder.path() / "link.warpsight");
  save_runs(runs, folder.path() / "link.warpsight", progress);
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link.warpsight"));
  EXPECT_EQ(fs::status(path).permissions(), mine);
  EXPECT_TRUE(read_file(path) != old);
}

TEST_F(Save, DoesNotReplaceATrace) {
  write_file(folder.path() / "trace.json", "[]");
  EXPECT_THROW(save_runs(runs, folder.path() / "trace.json", progress), Error);
  EXPECT_EQ(read_file(folder.path() / "trace.json"), "[]");
}

TEST_F(Save, ATableOrAPictureReplacesOnlyItsOwnKind) {
  const std::vector<std::pair<const OutputKind*, std::string>> files = {
      {&kCsvTable, "name,calls\n\"a,b\",1\n"},
      {&kCsvTable, "count(*)\n7\n"},
      {&kMarkdownTable, "| Name |\n| --- |\n| `a` |\n"},
      {&kTorchTable, "------  \n  Name  \n------  \n"},
      {&kPngPicture, read_file(source_path("resources/warpsight.png"))},
      {&kSvgPicture, "<?xml version=\"1.0\"?>\n<svg/>\n"},
      {nullptr, old},
      {nullptr, "import os, sys\nprint(1, 2)\n"},
      {nullptr, "print(1)\nprint(2)\n"},
      {nullptr, "Time (%),Total Time (ns),Name\n100,5,gemm\n"},
      {nullptr, "| Name |\n| --- |\n\nMy notes.\n"},
      {nullptr, "---\ntitle: notes\n"}};
  for (const OutputKind* kind :
       {&kCsvTable, &kMarkdownTable, &kTorchTable, &kPngPicture, &kSvgPicture}) {
    for (const auto& [its_kind, bytes] : files) {
      write_file(path, bytes);
      if (its_kind == kind) {
        save_output(path, *kind, "new");
      } else {
        EXPECT_THROW(save_output(path, *kind, "new"), Error) << bytes.substr(0, 20);
      }
      EXPECT_TRUE(read_file(path) == (its_kind == kind ? "new" : bytes)) << kind->name;
    }
  }
}

TEST_F(Save, RefusesWhatIsNotAFile) {
  EXPECT_THROW(save_runs(runs, folder.path(), progress), Error);
  EXPECT_THROW(save_runs(runs, folder.path() / "absent" / "a.warpsight", progress), Error);
}

}  // namespace
}  // namespace warpsight::test
