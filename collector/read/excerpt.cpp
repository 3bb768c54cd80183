#include "collector/read/excerpt.h"

#include <set>

#include "collector/read/survey.h"
#include "storage/model/run_facts.h"

namespace warpsight::spool {
namespace {

void append_record(std::string& bytes, Header header, std::string_view body) {
  const std::size_t padded = whole_words(body.size());
  header.words = static_cast<std::uint16_t>(1 + padded / kWord);
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(body).append(padded - body.size(), '\0');
}

template <class... Parts>
void append_parts(std::string& bytes, Type type, std::uint32_t value, const Parts&... parts) {
  std::string body;
  (body.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  append_record(bytes, {type, 0, 0, value}, body);
}

bool is_cupti_call(Type type) {
  return type == Type::Call || type == Type::Overhead;
}

bool is_cupti_work(Type type) {
  return type >= Type::Kernel && type <= Type::Sync;
}

bool is_cupti_state(Type type) {
  return type == Type::CuptiStarted || type == Type::CuptiFlushed;
}

struct TickRange {
  Ticks from = kForEver;
  Ticks to = 0;

  bool contains(Ticks time) const { return from <= time && time <= to; }
};

// The correlation ids of some calls. They rise with time, and start again after 2^32.
class Correlations {
 public:
  void add(std::uint32_t id) {
    if (!base_) base_ = id;
    least_ = std::min(least_, offset_of(id));
    most_ = std::max(most_, offset_of(id));
  }
  bool contains(std::uint32_t id) const {
    return base_ && id != 0 && offset_of(id) >= least_ && offset_of(id) <= most_;
  }
  bool come_after(std::uint32_t id) const { return base_ && id != 0 && offset_of(id) < least_; }

 private:
  std::int32_t offset_of(std::uint32_t id) const {
    return static_cast<std::int32_t>(id - base_.value_or(0));
  }

  std::optional<std::uint32_t> base_;
  std::int32_t least_ = 0;
  std::int32_t most_ = 0;
};

// Says which records of one process are in an excerpt.
class ProcessCutter {
 public:
  ProcessCutter(const Survey& survey, const SurveyedProcess& process, TickRange own, Ticks end)
      : clock_(survey.clock),
        process_(process),
        own_(own),
        end_(end),
        from_(survey.clock.at(own.from)),
        to_(survey.clock.at(own.to)) {
    for (const SurveyedStream& stream : process.streams) {
      if (stream.has_cupti_records) find_calls(stream);
    }
  }

  void cut(const SurveyedStream& stream, const std::function<void(std::string_view)>& write) const {
    std::string bytes(kMagic);
    Ticks buffer_time = kForEver;
    StreamCursor cursor(*stream.bytes);
    while (const std::optional<Record> record = cursor.next()) {
      const Type type = record->header.type;
      if (type == Type::CuptiAnchor) buffer_time = Record(*record).take<Anchor>().ticks;
      // A warning among CUPTI's records is about their buffer.
      if (type == Type::Warning ? buffer_time < own_.from : !keeps(*record, stream)) continue;
      if (type == Type::PythonSample) {
        append_cut_sample(bytes, *record);
      } else {
        append_record(bytes, record->header, record->body);
      }
      if (bytes.size() >= 1 << 20) write(std::exchange(bytes, {}));
    }
    write(bytes);
  }

 private:
  // One of a wait may reach far outside, and would make a short excerpt seem longer.
  void append_cut_sample(std::string& bytes, Record record) const {
    auto sample = record.take<PythonSample>();
    sample.start = std::max(sample.start, own_.from);
    sample.end = std::min(sample.end, own_.to);
    append_record(bytes, record.header, {reinterpret_cast<const char*>(&sample), sizeof sample});
  }

  bool is_inside(std::uint64_t cupti_time) const {
    const Nanos time = process_.cupti_clock.at(cupti_time);
    return from_ <= time && time <= to_;
  }

  void find_calls(const SurveyedStream& stream) {
    StreamCursor cursor(*stream.bytes);
    while (std::optional<Record> record = cursor.next()) {
      if (record->header.type != Type::Call) continue;
      const auto call = record->take<Call>();
      if (call.correlation != 0 && is_inside(call.start)) calls_.add(call.correlation);
    }
  }

  bool keeps(Record record, const SurveyedStream& stream) const {
    const Type type = record.header.type;
    if (type == Type::Anchor) return true;
    if (type == Type::End) return TickRange{own_.from, end_}.contains(record.take<Ticks>());
    if (type == Type::PythonSample) {
      const auto sample = record.take<PythonSample>();
      return sample.end > own_.from && sample.start <= own_.to;
    }
    if (type == Type::CoresWatched) {
      // A few steps can be over between two of these, so the nearest speak for them.
      constexpr Nanos kNear = 500'000'000;
      const Nanos time = clock_.at(record.take<Ticks>());
      return time >= from_ - kNear && time - kNear <= to_;
    }
    // What is alive in the excerpt may have been allocated long before.
    if (type == Type::Memory) return record.take<Ticks>() <= own_.to;
    if (type == Type::DriverMemory)
      return process_.cupti_clock.at(record.take<DriverMemory>().time) <= to_;
    if (is_timed(type)) return own_.contains(record.take<Ticks>());
    if (is_cupti_call(type)) {
      const auto call = record.take<Call>();
      return is_inside(call.start) || (type == Type::Call && calls_.contains(call.correlation));
    }
    if (is_cupti_work(type)) {
      // A GPU that is behind the host is still busy with what was launched earlier, and not idle.
      const auto work = record.take<Work>();
      return calls_.contains(work.correlation) || is_inside(work.start) ||
             (calls_.come_after(work.correlation) && process_.cupti_clock.at(work.start) >= from_);
    }
    // How the program ended says nothing about a time before that.
    const bool is_about_end =
        is_cupti_state(type) ||
        (type == Type::Fact && stream.name(record.header.value) == kExitStatusKey);
    return !is_about_end || end_ == kForEver;
  }

  const Clock& clock_;
  const SurveyedProcess& process_;
  TickRange own_;
  Ticks end_;
  Nanos from_;
  Nanos to_;
  Correlations calls_;
};

// A process with no steps, such as a loader's worker, goes by those of its rank.
TickRange range_of(const SurveyedProcess& process, const Survey& survey, const Excerpt& excerpt) {
  TickRange of_rank;
  for (const auto& [serial, steps] : excerpt.steps) {
    if (serial == process.record.serial) return {steps.times.front(), steps.times.back()};
    const auto stepper = survey.processes.find(serial);
    if (stepper != survey.processes.end() && stepper->second.record.rank == process.record.rank)
      of_rank = {std::min(of_rank.from, steps.times.front()),
                 std::max(of_rank.to, steps.times.back())};
  }
  return of_rank.to > 0 ? of_rank : TickRange{excerpt.from, excerpt.to};
}

bool has_ended_before(Ticks time, const SurveyedProcess& process, const Survey& survey) {
  const auto [first, last] = survey.exits.equal_range(process.record.pid);
  return process.last_active < time &&
         std::any_of(first, last,
                     [&](const auto& entry) {
                       return entry.second.gone < time && entry.second.gone >= process.last_active;
                     }) &&
         std::none_of(first, last, [&](const auto& entry) { return entry.second.gone >= time; });
}

// The ranges end on no thread, which makes them asynchronous: a step need not nest with the
// program's own ranges.
std::string step_ranges(const SurveyedProcess& process, const StepBounds& steps) {
  std::string bytes(kMagic);
  NameId names = 0;
  const auto name = [&](const std::string& text) {
    append_record(bytes, {Type::Name, 0, 0, static_cast<std::uint32_t>(text.size())}, text);
    return ++names;
  };
  append_parts(bytes, Type::Process, name(process.name), process.record, Lineage{});
  const auto named = process.thread_names.find(steps.tid);
  const NameId thread = name(named == process.thread_names.end() ? "" : named->second);
  constexpr std::uint64_t kUnusedKey = 0;
  for (std::size_t i = 1; i < steps.times.size(); ++i) {
    const std::int64_t number = steps.first_number + static_cast<std::int64_t>(i) - 1;
    append_parts(bytes, Type::Thread, thread, Thread{steps.tid});
    append_parts(bytes, Type::UserRange, name("ProfilerStep#" + std::to_string(number)),
                 Edge{steps.times[i - 1], kUnusedKey});
    append_parts(bytes, Type::Thread, 0, Thread{0});
    append_parts(bytes, Type::End, 0, Edge{steps.times[i], kUnusedKey});
  }
  return bytes;
}

// The records of a stream's start that outlast its events, without the names.
class LastingRecords {
 public:
  explicit LastingRecords(Ticks keep_from) : keep_from_(keep_from) {}

  void add(const Record& record) {
    const Type type = record.header.type;
    if (is_cupti_call(type) || is_cupti_work(type) || type == Type::DriverMemory ||
        (is_timed(type) && Record(record).take<Ticks>() < keep_from_) ||
        (type == Type::Warning && latest_.contains(Type::CuptiAnchor)))
      return;
    std::string bytes;
    append_record(bytes, record.header, record.body);
    if (type == Type::Thread || type == Type::CuptiAnchor || is_cupti_state(type)) {
      latest_[is_cupti_state(type) ? Type::CuptiStarted : type] = bytes;
    } else if ((type != Type::Warning && type != Type::Note) || messages_.insert(bytes).second) {
      bytes_ += bytes;
    }
  }

  std::string finish() && {
    for (const auto& entry : latest_) bytes_ += entry.second;
    return std::move(bytes_);
  }

 private:
  Ticks keep_from_;
  std::string bytes_;
  std::map<Type, std::string> latest_;  // Of the records that each replace the one before.
  std::set<std::string> messages_;
};

}  // namespace

void write_excerpt(std::span<const StreamBytes> streams, const Excerpt& excerpt, Scratch& scratch,
                   const Progress& progress, const StreamSink& sink) {
  const Survey survey = survey_streams(streams, scratch, progress);
  std::size_t count = 0;
  const auto write_process = [&](const SurveyedProcess& process, TickRange range) {
    const ProcessCutter cutter(survey, process, range, excerpt.to);
    for (const SurveyedStream& stream : process.streams) {
      progress.check();
      cutter.cut(stream, [&](std::string_view bytes) { sink(count, bytes); });
      ++count;
    }
  };
  write_process(survey.recorder, {excerpt.from, excerpt.to});
  for (const auto& [serial, process] : survey.processes) {
    if (has_ended_before(excerpt.from, process, survey)) continue;
    write_process(process, range_of(process, survey, excerpt));
    if (const auto steps = excerpt.steps.find(serial); steps != excerpt.steps.end())
      sink(count++, step_ranges(process, steps->second));
  }
}

std::string without_old_events(const StreamBytes& start, Ticks keep_from) {
  LastingRecords lasting(keep_from);
  std::uint64_t all_names = 0;
  for (StreamCursor cursor(start); const std::optional<Record> record = cursor.next();) {
    const Header header = record->header;
    if (header.type == Type::Name || header.type == Type::NameGap) {
      all_names += header.type == Type::Name ? 1 : header.value;
    } else {
      lasting.add(*record);
    }
  }
  const std::string records = std::move(lasting).finish();

  // Any four bytes may be a name's id, so this holds for every type of record.
  std::vector<NameId> used(records.size() / sizeof(NameId));
  records.copy(reinterpret_cast<char*>(used.data()), records.size());
  std::ranges::sort(used);

  std::string bytes(kMagic);
  NameId id = 0;
  NameId last_kept = 0;
  for (StreamCursor cursor(start); const std::optional<Record> record = cursor.next();) {
    if (record->header.type == Type::NameGap) id += record->header.value;
    if (record->header.type != Type::Name) continue;
    // An event gets all its names before it is written, and they may fill the table meanwhile.
    constexpr std::size_t kNamesOfOneEvent = 16;
    ++id;
    if (id + kMostNamesInUse + kNamesOfOneEvent <= all_names &&
        !std::ranges::binary_search(used, id))
      continue;
    if (id > last_kept + 1) append_parts(bytes, Type::NameGap, id - last_kept - 1);
    append_record(bytes, record->header, record->body);
    last_kept = id;
  }
  return bytes + records;
}

}  // namespace warpsight::spool
