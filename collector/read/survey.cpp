#include "collector/read/survey.h"

#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "collector/read/family.h"
#include "storage/model/run_facts.h"

namespace warpsight::spool {
namespace {

constexpr std::size_t kMostMessages = 100;

class Surveyor {
 public:
  explicit Surveyor(Scratch& scratch) : survey_(scratch) {}

  void read(const StreamBytes& bytes, const Progress& progress) {
    NameList& names = *survey_.names;
    stream_ = {.bytes = &bytes, .all_names = &names, .names = {names.size(), names.size()}};
    process_ = nullptr;
    sampled_names_.clear();
    StreamCursor cursor(bytes);
    for (std::size_t count = 0; std::optional<Record> record = cursor.next(); ++count) {
      if (count % 65536 == 0) progress.check();
      if (record->header.type == Type::Name) {
        names.push_back(record->text());
        ++stream_.names.last;
      } else if (record->header.type == Type::NameGap) {
        const std::uint64_t missing =
            (stream_.gaps.empty() ? 0 : stream_.gaps.back().second) + record->header.value;
        stream_.gaps.emplace_back(stream_.names.size() + missing + 1, missing);
      } else if (record->header.type == Type::Process) {
        read_process(*record);
      } else if (process_ == nullptr) {
        continue;
      } else if (is_from_cupti(record->header.type)) {
        read_cupti(*record);
      } else if (is_from_python(record->header.type)) {
        read_python(*record);
      } else if (is_about_graphs(record->header.type)) {
        stream_.has_graph_records = true;
      } else if (is_about_memory(record->header.type)) {
        stream_.has_memory_records = true;
      } else if (is_edge(record->header.type)) {
        process_->last_active = std::max(process_->last_active, record->take<Edge>().time);
      } else {
        read_about_run(*record);
      }
    }
    report_damage(cursor.bytes_left());
    if (process_ != nullptr) process_->streams.push_back(stream_);
  }

  Survey finish() && {
    survey_.clock.settle();
    std::ranges::sort(survey_.pauses);
    for (const auto& [process, anchor] : cupti_anchors_)
      process->cupti_clock.add(anchor.nanos,
                               static_cast<std::uint64_t>(survey_.clock.at(anchor.ticks)));
    for (auto& entry : survey_.processes) entry.second.cupti_clock.settle();
    settle_ranks(survey_);
    find_early_ends(survey_);
    number_devices();
    if (cores_.watched > 0) {
      survey_.recorder.facts.push_back(
          {std::string(kCoresWatchedKey), std::to_string(cores_.watched)});
      survey_.recorder.facts.push_back(
          {std::string(kLostToOthersKey), std::to_string(cores_.lost)});
    }
    return std::move(survey_);
  }

 private:
  void report_damage(std::uint64_t bytes) {
    if (bytes == 0) return;
    survey_.recorder.diagnostics.add(DiagnosticCode::Truncated,
                                     "Threads' records end in bytes that cannot be read",
                                     std::to_string(bytes) + " bytes");
  }

  void read_process(Record record) {
    const auto found = record.take<Process>();
    const auto lineage = record.take<Lineage>();
    if (process_ == nullptr)
      process_ = found.serial == 0 ? &survey_.recorder : &survey_.processes[found.serial];
    // A process may learn its rank after its first thread has begun to write.
    const std::uint32_t known = process_->lineage.revision;
    if (process_->record.pid == 0 || lineage.revision > known ||
        (lineage.revision == known && found.rank >= 0)) {
      process_->lineage = lineage;
      process_->record = found;
      process_->name = stream_.name(record.header.value);
    }
  }

  void read_about_run(Record record) {
    const std::string name = stream_.name(record.header.value);
    switch (record.header.type) {
      case Type::Thread:
        process_->thread_names.try_emplace(record.take<Thread>().tid, name);
        return;
      case Type::ThreadName:
        return name_thread(record.take<Thread>().tid, name);
      case Type::Fact:
        return add_fact(name, record.take<Fact>());
      case Type::Warning:
        return add_message(DiagnosticCode::Dropped, name, record.take<Count>());
      case Type::Note:
        return add_message(DiagnosticCode::Note, name, record.take<Count>());
      case Type::Anchor: {
        const auto anchor = record.take<Anchor>();
        return survey_.clock.add(anchor.ticks, anchor.nanos);
      }
      case Type::Pause:
        return survey_.pauses.push_back(record.take<Moment>().time);
      case Type::Death:
        survey_.death = {name, record.take<Moment>().time};
        return;
      case Type::Exit: {
        const auto exit = record.take<Exit>();
        survey_.exits.emplace(exit.pid, exit);
        return;
      }
      case Type::CoresWatched: {
        const auto more = record.take<CoresWatched>();
        cores_ = {more.time, cores_.watched + more.watched, cores_.lost + more.lost};
        return;
      }
      case Type::Sample:
        return add_sample(name, record.take<Sample>());
      default:
        return;
    }
  }

  void name_thread(std::uint64_t tid, const std::string& name) {
    process_->thread_names[tid] = name;
    process_->named_by_program.insert(tid);
  }

  // A thread may be given its name after its first record, as a DataLoader's worker is.
  void read_python(Record record) {
    stream_.has_python_records = true;
    if (record.header.type != Type::PythonSample) return;
    const auto sample = record.take<PythonSample>();
    if (std::exchange(sampled_names_[sample.tid], sample.thread_name) != sample.thread_name &&
        !process_->named_by_program.contains(sample.tid))
      process_->thread_names[sample.tid] = stream_.name(sample.thread_name);
  }

  void read_cupti(Record record) {
    stream_.has_cupti_records = true;
    if (record.header.type == Type::CuptiAnchor) {
      const auto anchor = record.take<Anchor>();
      cupti_anchors_.emplace_back(process_, anchor);
      process_->last_active = std::max(process_->last_active, anchor.ticks);
    } else if (record.header.type == Type::CuptiStarted) {
      process_->cupti_may_hold_records = true;
    } else if (record.header.type == Type::CuptiFlushed) {
      process_->cupti_may_hold_records = false;
    } else if (record.header.type == Type::Sync) {
      process_->has_stream_waits |= record.header.value == kStreamWaitsForEvent;
    } else if (record.header.type == Type::Device) {
      const auto device = record.take<Device>();
      process_->devices[device.id] = {stream_.name(record.header.value), stream_.name(device.uuid),
                                      device};
    } else if (record.header.type == Type::Context) {
      const auto context = record.take<Context>();
      process_->devices_of_contexts[context.id] = context.device;
      if (const std::uint64_t sms = record.take<GreenContext>().sms)
        process_->sms_of_green_contexts[context.id] = sms;
    }
  }

  void add_sample(std::string_view counter, const Sample& sample) {
    if (!std::isfinite(sample.value)) return;
    StringPool& names = survey_.sample_names;
    survey_.samples.push_back({names.intern(counter), names.intern(stream_.name(sample.unit)),
                               names.intern(stream_.name(sample.gpu)), sample.time, sample.value});
  }

  void add_fact(std::string_view key, Fact fact) {
    if (process_->facts.size() == kMostMessages) return;
    const std::string text = stream_.name(fact.text);
    const auto number = fact.is_number != 0 ? parse_integer(text) : std::nullopt;
    process_->facts.push_back(
        {valid_utf8(key), number ? std::to_string(*number) : json_quote(valid_utf8(text))});
  }

  void add_message(DiagnosticCode code, std::string_view message, Count count) {
    if (process_->diagnostics.all().size() == kMostMessages) return;
    process_->diagnostics.add(
        code, valid_utf8(message), {},
        static_cast<std::int64_t>(std::clamp<std::uint64_t>(count.count, 1, 1U << 31)));
  }

  // Each process counts its GPUs from 0, so ranks that see one GPU each all say "device 0". A GPU
  // keeps the number that the lowest rank has for it, if that is free.
  void number_devices() {
    std::vector<SurveyedProcess*> by_rank;
    by_rank.reserve(survey_.processes.size());
    for (auto& entry : survey_.processes) by_rank.push_back(&entry.second);
    std::ranges::stable_sort(by_rank, {},
                             [](const SurveyedProcess* process) { return process->record.rank; });
    std::map<std::string_view, std::int64_t> known;
    std::set<std::int64_t> taken;
    for (SurveyedProcess* process : by_rank) {
      for (auto& [id, device] : process->devices) {
        const auto [entry, is_new] = known.try_emplace(device.uuid, id);
        if (is_new && taken.contains(id)) entry->second = *taken.rbegin() + 1;
        taken.insert(device.index = entry->second);
      }
    }
  }

  Survey survey_;
  SurveyedStream stream_;
  CoresWatched cores_{};  // In all.
  SurveyedProcess* process_ = nullptr;
  std::map<std::uint32_t, NameId> sampled_names_;  // By thread.
  std::vector<std::pair<SurveyedProcess*, Anchor>> cupti_anchors_;
};

}  // namespace

std::string SurveyedStream::name(NameId id) const {
  const auto next_gap =
      std::ranges::partition_point(gaps, [id](const auto& gap) { return gap.first <= id; });
  const std::uint64_t place = id - (next_gap == gaps.begin() ? 0 : std::prev(next_gap)->second);
  const std::uint64_t last =
      next_gap == gaps.end() ? names.size() : next_gap->first - next_gap->second - 1;
  return place > 0 && place <= last ? (*all_names)[names.first + place - 1] : "";
}

Survey survey_streams(std::span<const StreamBytes> streams, Scratch& scratch,
                      const Progress& progress) {
  Surveyor surveyor(scratch);
  for (const StreamBytes& stream : streams) surveyor.read(stream, progress);
  return std::move(surveyor).finish();
}

}  // namespace warpsight::spool
