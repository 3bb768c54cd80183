#include "storage/import/archive/archive.h"

#include <algorithm>
#include <map>

#include "storage/import/archive/archive_reader.h"
#include "storage/sqlite/side_files.h"

namespace warpsight {
namespace {

class MemberSource final : public ByteSource {
 public:
  MemberSource(ArchiveReader& archive, const Progress& progress)
      : archive_(archive), progress_(progress) {}

  std::size_t read(std::span<char> buffer) override { return archive_.read(buffer); }
  // Reading the archive's own bytes has just set it.
  double fraction_read() const override { return progress_.fraction(); }
  bool cut_off() const override { return archive_.cut_off(); }

 private:
  ArchiveReader& archive_;
  const Progress& progress_;
};

// An archive can hold itself.
class NestingLimit {
 public:
  NestingLimit() {
    if (depth_ == 4) throw Error("it is an archive inside four archives; unpack them first");
    ++depth_;
  }
  NestingLimit(const NestingLimit&) = delete;
  NestingLimit& operator=(const NestingLimit&) = delete;
  ~NestingLimit() { --depth_; }

 private:
  static inline thread_local int depth_ = 0;
};

// What Finder, Git and editors leave behind.
bool is_hidden(const std::filesystem::path& member) {
  return std::any_of(member.begin(), member.end(), [](const std::filesystem::path& part) {
    return part == "__MACOSX" || (part.string().starts_with('.') && part != "." && part != "..");
  });
}

class ArchiveImport {
 public:
  ArchiveImport(Input& input, Importer& importer)
      : name_(input.name()), importer_(importer), archive_(input) {}

  std::vector<Run> read() {
    while (const std::optional<std::string> member = archive_.next_file()) {
      if (runs_.empty() && member->ends_with("/data.pkl")) {
        throw NotAProfile("it is a model or a checkpoint that PyTorch saved");
      }
      if (is_hidden(*member)) continue;
      if (member->ends_with("-wal") || member->ends_with("-journal")) {
        refuse_side_file(*member);
      } else {
        read_member(member->substr(member->starts_with("./") ? 2 : 0));
      }
    }
    if (runs_.empty()) refuse();
    for (std::string& message : not_profiles_) importer_.pass_over(std::move(message));
    for (const Failure& failure : failures_) importer_.pass_over(failure.message);
    std::erase_if(failures_, [this](const Failure& failure) { return has_export(failure.member); });
    std::vector<Run> runs;
    for (auto& [order, run] : runs_) {
      report_losses(run.diagnostics);
      runs.push_back(std::move(run));
    }
    importer_.drop_repeats(runs);
    return runs;
  }

 private:
  struct Failure {
    std::string member;
    std::string message;
  };

  // One bad member does not spoil the rest, since the user cannot leave it out of an archive.
  void read_member(const std::string& member) {
    const std::string name = name_ + '/' + member;
    try {
      std::vector<Run> runs =
          importer_.read(name, std::make_unique<MemberSource>(archive_, importer_.progress()));
      read_to_checksum();
      for (Run& run : runs) runs_.emplace(natural_key(member), std::move(run));
    } catch (const NotAProfile& error) {
      not_profiles_.emplace_back(error.what());
    } catch (const Error& error) {
      const std::string message = error.what();
      failures_.push_back({member, message.starts_with(name) ? message : name + ": " + message});
    }
  }

  // Members are read one by one, so its database would give stale or uncommitted data.
  void refuse_side_file(const std::string& member) {
    std::string head(8, '\0');
    head.resize(archive_.read(head));
    if (sqlite::has_side_file_header(head))
      throw Error("a part of a database is in its member " + member + "; unpack the archive first");
    not_profiles_.push_back(name_ + '/' + member + ": it is not a profile");
  }

  // A format may stop reading before the end of its file.
  void read_to_checksum() {
    std::string rest(Input::kHeadSize, '\0');
    while (archive_.read(rest) > 0) importer_.progress().check();
  }

  // A Nsight Systems report is no loss when its export came with it.
  bool has_export(const std::string& member) const {
    if (!member.ends_with(".nsys-rep") && !member.ends_with(".qdrep")) return false;
    const std::string key = natural_key(std::filesystem::path(member).replace_extension(".sqlite"));
    const auto next = runs_.lower_bound(key);
    return next != runs_.end() && next->first.starts_with(key);
  }

  void report_losses(Diagnostics& diagnostics) const {
    if (archive_.cut_off()) {
      diagnostics.add(DiagnosticCode::Truncated, "The archive is cut off, so files may be missing",
                      name_);
    }
    if (!archive_.damage().empty()) {
      diagnostics.add(DiagnosticCode::Truncated, "The archive is damaged, so files may be missing",
                      archive_.damage());
    }
    for (const Failure& failure : failures_) {
      diagnostics.add(DiagnosticCode::Dropped, "Other profiles in the archive could not be read",
                      failure.member);
    }
  }

  [[noreturn]] void refuse() const {
    if (archive_.cut_off()) {
      throw Error(
          "the archive is cut off or damaged before any profile; copy or download it again");
    }
    if (!failures_.empty()) throw Error(failures_.front().message);
    if (!archive_.damage().empty()) {
      throw Error("the archive is damaged (" + archive_.damage() + "); copy or download it again");
    }
    if (not_profiles_.empty()) throw NotAProfile("the archive is empty");
    if (not_profiles_.size() == 1) throw NotAProfile(not_profiles_.front());
    throw NotAProfile("no file in the archive is a profile; the first is " + not_profiles_.front());
  }

  NestingLimit limit_;
  std::string name_;
  Importer& importer_;
  ArchiveReader archive_;
  std::multimap<std::string, Run> runs_;  // By the natural order of their members' names.
  std::vector<std::string> not_profiles_;
  std::vector<Failure> failures_;
};

}  // namespace

Format archives_format() {
  return {ArchiveReader::recognises,
          [](Input& input, Importer& importer) { return ArchiveImport(input, importer).read(); }};
}

}  // namespace warpsight
