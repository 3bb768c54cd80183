#include <clocale>

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "storage/import/formats.h"
#include "tests/storage/import/databases.h"

namespace warpsight {
namespace {

using test::export_with_kernel;
using test::import_error;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Members = std::vector<std::pair<std::string, std::string>>;

// `format` and `filter` are libarchive's names. A member whose name ends in "/" is a folder.
std::string packed(const Members& members, const char* format = "zip", const char* filter = "",
                   const char* options = "") {
  const std::string locale = std::setlocale(LC_CTYPE, nullptr);
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::string bytes;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (*filter != '\0') archive_write_add_filter_by_name(writer, filter);
  archive_write_set_options(writer, options);
  archive_write_set_passphrase(writer, "secret");
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* out, const void* data, std::size_t size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  std::setlocale(LC_CTYPE, locale.c_str());
  return bytes;
}

// "SOURCE KERNEL" for each run.
std::vector<std::string> contents(const std::vector<Run>& runs) {
  std::vector<std::string> lines;
  lines.reserve(runs.size());
  for (const Run& run : runs) {
    lines.push_back(run.source + ' ' + std::string(run.timeline->name(EventId{0})));
  }
  return lines;
}

TEST(Archive, GivesItsProfilesInNaturalOrder) {
  const Members members = {{"./rank10.sqlite", export_with_kernel("ten")},
                           {"./rank2.sqlite", export_with_kernel("two")},
                           {"./über.sqlite", export_with_kernel("over")}};
  for (const auto& [format, filter] : Members{{"zip", ""},
                                              {"pax", ""},
                                              {"gnutar", "gzip"},
                                              {"ustar", "zstd"},
                                              {"pax", "xz"},
                                              {"pax", "bzip2"}}) {
    const auto runs = test::import_all(packed(members, format.c_str(), filter.c_str()));
    EXPECT_THAT(contents(runs), ElementsAre("input/rank2.sqlite two", "input/rank10.sqlite ten",
                                            "input/über.sqlite over"))
        << format << filter;
    EXPECT_EQ(runs.at(0).label, "rank2");
    EXPECT_TRUE(runs.at(0).diagnostics.all().empty()) << format << filter;
  }
}

TEST(Archive, ReadsOneFileUnderXz) {
  const auto run = test::import_one(packed({{"a", export_with_kernel("k")}}, "raw", "xz"));
  EXPECT_EQ(run.format, "nsys-sqlite");
}

TEST(Archive, PassesOverWhatIsNotAProfile) {
  const std::string profile = export_with_kernel("k");
  const std::string zip = packed({{"logs/", ""},
                                  {"__MACOSX/a", profile},
                                  {"logs/.old/a", profile},
                                  {"logs/notes", "hello"},
                                  {"logs/a", profile}});
  Progress progress;
  Importer importer(progress, built_in_formats());
  EXPECT_THAT(contents(importer.read("x.zip", memory_source(zip))), ElementsAre("x.zip/logs/a k"));
  EXPECT_THAT(importer.passed_over(), ElementsAre(StartsWith("x.zip/logs/notes: ")));
}

TEST(Archive, SaysWhyItGivesNothing) {
  EXPECT_EQ(import_error(packed({})), "input: the archive is empty");
  EXPECT_THROW(test::import_all(packed({{"a", "hello"}, {"b", "world"}})), NotAProfile);
  EXPECT_THAT(import_error(packed({{"model/data.pkl", "\x80\x02"}})), HasSubstr("checkpoint"));
  const Members one = {{"a", export_with_kernel("k")}};
  EXPECT_THAT(import_error(packed(one, "zip", "", "encryption=zipcrypt")), HasSubstr("password"));
  EXPECT_THAT(import_error(packed(one, "pax").substr(0, 700)), HasSubstr("cut off"));
}

TEST(Archive, NestsToALimit) {
  std::string bytes = packed({{"a.gz", packed({{"a", export_with_kernel("k")}}, "raw", "gzip")}});
  for (int i = 0; i < 3; ++i) bytes = packed({{"in", bytes}}, i % 2 == 0 ? "pax" : "zip");
  EXPECT_THAT(contents(test::import_all(bytes)), ElementsAre("input/in/in/in/a.gz k"));
  EXPECT_THAT(import_error(packed({{"in", bytes}})), HasSubstr("inside four archives"));
}

TEST(Archive, LeavesOutAMemberWithAWrongChecksumAndSaysSo) {
  std::string zip =
      packed({{"a", export_with_kernel("first")}, {"b", export_with_kernel("other")}});
  zip[zip.find("PK\7\10") + 4] ^= 1;  // The checksum that follows the first member.
  const auto runs = test::import_all(zip);
  EXPECT_THAT(contents(runs), ElementsAre("input/b other"));
  EXPECT_EQ(runs.at(0).diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(Archive, DoesNotMissAReportThatCameWithItsExport) {
  // Any unreadable profile will do, and this one never starts nsys.
  const std::string report = export_with_kernel("k").substr(0, 200);
  const auto dropped_beside = [&report](const std::string& name) {
    return test::import_one(packed({{"a.nsys-rep", report}, {name, export_with_kernel("k")}}))
        .diagnostics.count(DiagnosticCode::Dropped);
  };
  EXPECT_EQ(dropped_beside("a.sqlite"), 0);
  EXPECT_EQ(dropped_beside("b.sqlite"), 1);
}

TEST(Archive, CanBeCancelled) {
  // Cancels when asked for more than the bytes that tell the format.
  class Cancelling final : public ByteSource {
   public:
    Cancelling(std::string bytes, Progress& progress)
        : bytes_(memory_source(std::move(bytes))), progress_(progress) {}
    std::size_t read(std::span<char> buffer) override {
      if (++reads_ == 2) progress_.cancel();
      return bytes_->read(buffer);
    }

   private:
    std::unique_ptr<ByteSource> bytes_;
    Progress& progress_;
    int reads_ = 0;
  };
  Progress progress;
  auto tar =
      std::make_unique<Cancelling>(packed({{"a", std::string(1 << 20, 'x')}}, "pax"), progress);
  EXPECT_THROW(Importer(progress, built_in_formats()).read("x", std::move(tar)), Cancelled);
}

TEST(Archive, NeverLosesAMemberSilentlyWhenCutOff) {
  const Members members = {{"a", export_with_kernel("1")},
                           {"b", export_with_kernel("2")},
                           {"c", export_with_kernel("3")}};
  const std::vector<std::string> archives = {packed(members), packed(members, "ustar"),
                                             packed(members, "ustar", "gzip")};
  const std::vector<std::string> all = contents(test::import_all(archives[0]));
  const auto on_a_boundary =
      test::import_all(archives[1].substr(0, 512 + members[0].second.size()));
  EXPECT_EQ(on_a_boundary.at(0).diagnostics.count(DiagnosticCode::Truncated), 1);

  EXPECT_TRUE(rc::check([&] {
    const std::string whole = *rc::gen::elementOf(archives);
    const std::size_t size =
        *rc::gen::resize(100, rc::gen::inRange(whole.size() / 4, whole.size()));
    RC_PRE(import_error(whole.substr(0, size)) == "accepted");
    const auto runs = test::import_all(whole.substr(0, size));
    const std::vector<std::string> kept = contents(runs);
    RC_ASSERT(std::equal(kept.begin(), kept.end(), all.begin()));
    RC_ASSERT(kept == all || runs[0].diagnostics.count(DiagnosticCode::Truncated) == 1);
  }));
}

}  // namespace
}  // namespace warpsight
