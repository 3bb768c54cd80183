#include "storage/import/xplane/xplane.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/core/device_names.h"
#include "storage/import/protobuf/event_key.h"
#include "storage/import/xplane/derived.h"

namespace warpsight::xplane {
namespace {

using protobuf::Field;

constexpr std::string_view kXplaneFormat = "xplane";

// A list of planes, each of which begins with its number and its name.
bool is_xplane(std::string_view head) {
  const std::optional<Field> first = protobuf::take_leading_bytes(head);
  if (!first || first->number != 1) return false;
  const std::string_view start = first->bytes.substr(0, 32);
  return contains(start, "\x12") && (contains(start, "/host:") || contains(start, "/device:") ||
                                     contains(start, "Task Environment"));
}

Nanos nearest_nanosecond(std::int64_t picoseconds) {
  return picoseconds / 1000 + (picoseconds % 1000 >= 500 ? 1 : 0);
}

class SpaceReader {
 public:
  explicit SpaceReader(WindowFilter* filter) : builder_(filter) {
    builder_.run().format = kXplaneFormat;
  }

  Run read(Input& input, Progress& progress) && {
    enum { kPlanes = 1, kErrors, kWarnings, kHostnames };
    protobuf::FieldStream fields(input);
    while (const std::optional<Field> field = fields.next()) {
      if (field->number == kPlanes) read_plane(field->bytes, progress);
      if (field->number == kErrors || field->number == kWarnings)
        report(DiagnosticCode::Dropped, "The profiler warned of trouble, so events may be missing",
               field->bytes);
      if (field->number == kHostnames) set_metadata("host_name", protobuf::json_text(field->bytes));
    }
    // A plane's names come after its events, so a part of one says nothing.
    if (fields.is_cut_off() || fields.is_damaged()) {
      report(DiagnosticCode::Truncated,
             "The file is cut off or damaged; all whole planes (hosts and devices) before that "
             "were read",
             fields.place());
    }
    derived_.add_to(builder_);
    if (builder_.is_empty()) {
      if (builder_.run().diagnostics.count(DiagnosticCode::Truncated) == 0)
        throw NotAProfile("it is an XPlane profile with no events that can be read");
      throw Error(
          "it is an XPlane profile that is cut off or damaged before its first whole plane of "
          "events");
    }
    // Newer releases count from the start of the profile, and older ones from 1970.
    if (latest_line_ < started_ / 2 && is_time(started_)) builder_.set_clock_base(started_);
    return std::move(builder_).finish(progress);
  }

 private:
  void report(DiagnosticCode code, std::string_view message, std::string_view place) {
    builder_.run().diagnostics.add(code, message, place);
  }
  void set_metadata(const std::string& key, std::string json) {
    if (metadata_keys_.insert(key).second)
      builder_.run().metadata.push_back({key, std::move(json)});
  }

  void read_plane(std::string_view message, const Progress& progress) {
    std::string_view name;
    try {
      const Plane plane(message);
      name = plane.name;
      MaybeInteger device;
      if (contains(name, "/device:") && !contains(name, "/device:CPU")) {
        device = number_after(name.substr(name.find("/device:") + 8), ":").value_or(0);
        read_device(plane, *device);
      } else {
        read_facts(plane);
      }
      correlation_stat_.reset();
      for (const auto& [number, stat] : plane.stat_names) {
        if (stat == "correlation_id") correlation_stat_ = number;
      }
      for (const std::string_view line : plane.lines)
        read_line({plane, Line(line), device}, line, progress);
    } catch (const protozero::exception&) {
      report(DiagnosticCode::Dropped, "Planes are damaged, and were read only up to the damage",
             name);
    }
  }

  void read_facts(const Plane& plane) {
    for (const Stat& stat : plane.stats) {
      if (plane.stat_name(stat.name) == "profile_start_time") started_ = stat.value.integer();
      set_metadata(valid_utf8(plane.stat_name(stat.name)), plane.json(stat));
    }
    if (plane.lines.empty() && !plane.events.empty())
      report(DiagnosticCode::Note,
             "Planes with no timeline, such as that of the HLO programs, are not read", plane.name);
  }

  void read_device(const Plane& plane, std::int64_t index) {
    const auto text = [&](std::string_view key) {
      const Stat* stat = plane.find(plane.stats, key);
      return stat == nullptr ? std::string_view() : plane.text(*stat);
    };
    const auto number = [&](std::string_view key) {
      const Stat* stat = plane.find(plane.stats, key);
      return stat != nullptr && stat->is_integer() ? MaybeInteger(stat->value.integer())
                                                   : std::nullopt;
    };
    DeviceProperties properties{.memory = number("memory_size"), .sms = number("core_count")};
    if (text("device_vendor") != "AMD") {  // Its numbers would be taken for CUDA's.
      properties.major = number("compute_cap_major");
      properties.minor = number("compute_cap_minor");
    }
    const std::string_view name = text("gpu_device_name");
    add_device(builder_.run(), index, name.empty() ? text("device_type_string") : name, properties);
  }

  ThreadId thread_of(const Place& place) {
    const ProcessId process = builder_.process_id(place.plane.name);
    builder_.process(process).name = valid_utf8(place.plane.name);
    builder_.process(process).device = place.device;
    builder_.process(process).sort_index = place.device.value_or(0);
    const ThreadId thread = builder_.thread_id(process, std::to_string(place.line.id));
    builder_.thread(thread).name = valid_utf8(place.line.name);
    // Derived lines have ids that are huge or negative, and belong below the streams.
    if (place.device) builder_.thread(thread).sort_index = place.line.id & 0xFFFFFFFF;
    return thread;
  }

  void read_line(const Place& place, std::string_view message, const Progress& progress) {
    constexpr std::uint32_t kEvents = 4;
    if (!is_time(place.line.start_ns))
      return report(DiagnosticCode::Dropped, "Lines have an impossible time", place.line.name);
    latest_line_ = std::max(latest_line_, place.line.start_ns);
    const ThreadId thread = thread_of(place);
    meanings_.clear();
    std::size_t count = 0;
    protobuf::for_each_field(message, [&](const Field& field) {
      if (field.number == kEvents) read_event(place, thread, field.bytes);
      if (++count % 0x10000 == 0) progress.check();
    });
  }

  void read_event(const Place& place, ThreadId thread, std::string_view message) {
    enum { kMetadata = 1, kOffset, kDuration, kStats, kOccurrences };
    std::array<std::int64_t, kOccurrences + 1> values{};
    stats_.clear();
    protobuf::for_each_field(message, [&](const Field& field) {
      if (field.number == kStats) {
        stats_.emplace_back(field.bytes);
      } else if (field.number <= kOccurrences) {
        values[field.number] = field.integer();
      }
    });
    if (values[kOccurrences] != 0)
      return report(DiagnosticCode::Dropped, "Events that are sums with no time are not read",
                    place.line.name);
    const auto metadata = static_cast<std::uint64_t>(values[kMetadata]);
    make_key(metadata);
    if (meanings_.size() == protobuf::kMostKeys) meanings_.clear();
    const Meaning& meaning =
        meanings_.get(key_.bytes(), [&] { return meaning_of(place, metadata, stats_, builder_); });

    // Both ends are rounded, so that what nests in picoseconds still does.
    const Nanos offset = values[kOffset];
    const Nanos duration = values[kDuration];
    const bool fits = duration >= 0 && offset <= std::numeric_limits<Nanos>::max() - duration;
    const EventRecord event{
        .thread = thread,
        .symbol = meaning.symbol,
        .start = place.line.start_ns + nearest_nanosecond(offset),
        .duration = fits ? nearest_nanosecond(offset + duration) - nearest_nanosecond(offset) : -1,
        .flags = duration == 0 && meaning.kind == Kind::Range ? kInstant : std::uint8_t{0},
        .correlation = meaning.correlation ? stats_[*meaning.correlation].value.value : 0};
    const Arguments arguments{meaning.args, key_.own()};
    if (!derived_.takes(event, arguments, meaning, stats_, place)) builder_.add(event, arguments);
  }

  // In the order that meaning_of() asks for.
  void make_key(std::uint64_t metadata) {
    key_.clear();
    key_.add(metadata);
    auto correlation = std::ranges::find(stats_, correlation_stat_,
                                         [](const Stat& stat) { return std::optional(stat.name); });
    if (correlation != stats_.end() && !correlation->is_integer()) correlation = stats_.end();
    if (correlation != stats_.end()) key_.add_id(correlation->value.integer());
    for (auto stat = stats_.begin(); stat != stats_.end(); ++stat) {
      key_.add(stat->name << 4 | (stat->is_integer() ? 15 : std::min(stat->value.number, 14U)));
      if (!stat->is_integer()) {
        key_.add(stat->value.value);
        key_.add(stat->value.bytes);
      } else if (stat != correlation) {
        key_.add_id(stat->value.integer());
      }
    }
  }

  RunBuilder builder_;
  Derived derived_;
  KeyedCache<Meaning> meanings_;  // Of one line.
  protobuf::EventKey key_;
  std::vector<Stat> stats_;
  std::optional<std::uint64_t> correlation_stat_;
  std::set<std::string> metadata_keys_;
  Nanos started_ = 0;
  Nanos latest_line_ = 0;
};

std::vector<Run> read_xplane(Input& input, Importer& importer) {
  std::vector<Run> runs;
  runs.push_back(SpaceReader(input.filter()).read(input, importer.progress()));
  return runs;
}

// JAX writes a JSON copy beside HOST.xplane.pb, which has at most a million of its events.
void drop_json_copies(std::vector<Run>& runs) {
  std::set<std::string> copies;
  for (const Run& run : runs) {
    const std::size_t ending = run.source.rfind(".xplane.pb");
    if (run.format != kXplaneFormat || ending == std::string::npos) continue;
    copies.insert(run.source.substr(0, ending) + ".trace.json.gz");
    copies.insert(run.source.substr(0, run.source.rfind('/') + 1) + "perfetto_trace.json.gz");
  }
  std::erase_if(runs, [&](const Run& run) {
    return run.format == "jax-trace" && copies.contains(run.source);
  });
}

}  // namespace

Format format() {
  return {is_xplane, read_xplane, drop_json_copies};
}

}  // namespace warpsight::xplane
