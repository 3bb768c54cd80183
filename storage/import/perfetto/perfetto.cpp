#include "storage/import/perfetto/perfetto.h"

#include <algorithm>

#include "storage/import/chrome/device_events.h"
#include "storage/import/chrome/dialects.h"
#include "storage/import/chrome/json_repair.h"
#include "storage/import/perfetto/compressed.h"
#include "storage/import/perfetto/gpu_events.h"
#include "storage/import/perfetto/track_events.h"

namespace warpsight::perfetto {
namespace {

enum PacketField : std::uint32_t {
  kProcessTree = 2,
  kChromeEvents = 5,
  kClockSnapshot,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent,
  kInternedData,
  kSequenceFlags,
  kTraceStats = 35,
  kStateCleared = 41,
  kPreviousDropped,
  kThreadDescriptor = 44,
  kZlibPackets = 50,
  kGpuCounters = 52,
  kRenderStage,
  kClockId = 58,
  kPacketDefaults,
  kTrackDescriptor,
  kZstdPackets = 133,
};

// The packets that only describe the recording: its config, its id, markers and the like.
bool is_bookkeeping(std::uint32_t field) {
  constexpr auto kFields = std::to_array<std::uint32_t>(
      {33, 36, 43, 45, 46, 51, 67, 69, 72, 78, 89, 124, 126, 128, 130});
  return std::ranges::count(kFields, field) > 0;
}

std::string name_of_packet(std::uint32_t field) {
  constexpr std::pair<std::uint32_t, const char*> kNames[] = {
      {1, "ftrace events"},  {7, "system statistics"}, {9, "process statistics"},
      {37, "heap profiles"}, {39, "Android logs"},     {54, "stack samples"},
      {66, "stack samples"}, {135, "stack samples"}};
  for (const auto& [number, name] : kNames) {
    if (number == field) return name;
  }
  return "other data";
}

// A list of packets and nothing else. Saved models are such lists too, but of named things.
bool is_perfetto(std::string_view head) {
  const std::string_view start = head.substr(0, 256);
  if (std::ranges::none_of(start, [](char c) {
        return !is_ascii(c) || (c < ' ' && !contains("\t\n\r\x1b", {&c, 1}));
      }))
    return false;
  int known = 0;
  for (int count = 0; count < 8; ++count) {
    const std::optional<protobuf::Field> packet = protobuf::take_leading_bytes(head);
    if (!packet) return known > 0 && head.size() < 6;
    if (packet->number != 1) return false;
    if (packet->bytes.size() < packet->value)
      return known > 0 || packet->bytes.starts_with("\x92\x03");
    try {
      protobuf::for_each_field(packet->bytes, [&known](const protobuf::Field& field) {
        const bool has_bytes = field.bytes.data() != nullptr;
        if (has_bytes ? field.number == kTrackDescriptor || field.number == kClockSnapshot ||
                            field.number == kZlibPackets || field.number == kZstdPackets ||
                            field.number == kTrackEvent
                      : field.number == kSequenceId || field.number == kTimestamp)
          ++known;
      });
    } catch (const protozero::exception&) {
      return known > 1;
    }
  }
  return known > 0;
}

class TraceReader {
 public:
  explicit TraceReader(WindowFilter* filter)
      : gpu_(filter), track_events_(gpu_, tracks_), gpu_events_(gpu_) {}

  Run read(Input& input, Progress& progress) && {
    protobuf::FieldStream packets(input);
    while (const std::optional<protobuf::Field> packet = packets.next()) {
      if (packet->number == 1) read_packet(packet->bytes, false);
    }
    if (packets.is_cut_off() || packets.is_damaged())
      report(DiagnosticCode::Truncated,
             "The file is cut off or damaged; all whole packets before that were read",
             packets.place());
    RunBuilder& builder = gpu_.builder();
    tracks_.add_to(builder, find_member(metadata_, "traceName").has_value(), progress);
    if (builder.is_empty()) {
      const std::vector<Diagnostic>& trouble = builder.run().diagnostics.all();
      const std::string cause = "it is a Perfetto trace with no track events and no GPU work" +
                                (trouble.empty() ? "" : ". " + trouble[0].message);
      if (packets.is_cut_off() || packets.is_damaged()) throw Error(cause);
      throw NotAProfile(cause);
    }
    // PyTorch's times have its base time in them already.
    std::erase_if(metadata_,
                  [](const JsonMember& member) { return member.key == "baseTimeNanoseconds"; });
    chrome::read_top_level(builder, std::move(metadata_));
    chrome::keep_device_events_off_the_host(builder);
    builder.run().format = "perfetto-trace";
    return std::move(gpu_).finish(progress);
  }

 private:
  struct Packet {
    protobuf::Field data;
    std::optional<std::uint64_t> time;
    std::uint64_t clock = 0;
    std::uint64_t sequence = 0;
    std::string_view interned;
    std::optional<std::string_view> defaults;
    bool clears_state = false;
    bool follows_loss = false;
  };

  void report(DiagnosticCode code, std::string_view message, std::string_view place = {}) {
    gpu_.run().diagnostics.add(code, message, place);
  }

  // In a unit of this size, GCC would inline none of the small functions that run for each field.
  [[gnu::flatten]] static Packet parse(std::string_view message) {
    Packet packet;
    protobuf::for_each_field(message, [&packet](const protobuf::Field& field) {
      switch (field.number) {
        case kTimestamp:
          packet.time = field.value;
          break;
        case kClockId:
          packet.clock = field.value;
          break;
        case kSequenceId:
          packet.sequence = field.value;
          break;
        case kInternedData:
          packet.interned = field.bytes;
          break;
        case kPacketDefaults:
          packet.defaults = field.bytes;
          break;
        case kSequenceFlags:
        case kStateCleared:
          packet.clears_state |= (field.value & 1) != 0;
          break;
        case kPreviousDropped:
          packet.follows_loss = field.value != 0;
          break;
        default:
          if (field.bytes.data() != nullptr) packet.data = field;
      }
    });
    return packet;
  }

  void read_packet(std::string_view message, bool was_compressed) {
    try {
      const Packet packet = parse(message);
      if (packet.data.number == kZlibPackets || packet.data.number == kZstdPackets)
        return read_compressed(packet.data, was_compressed);
      if (sequence_ == nullptr || sequence_id_ != packet.sequence)
        sequence_ = &sequences_[packet.sequence];
      sequence_id_ = packet.sequence;
      Sequence& sequence = *sequence_;
      // The first packet of each writer says so too.
      if (std::exchange(sequence.has_packets, true) && packet.follows_loss) report_loss();
      if (packet.clears_state) sequence.clear();
      if (packet.defaults) sequence.set_defaults(*packet.defaults);
      if (!packet.interned.empty()) sequence.intern(packet.interned);
      if (packet.data.number == kClockSnapshot)
        return clocks_.read_snapshot(packet.data.bytes, packet.sequence);
      const std::uint64_t clock = packet.clock != 0 ? packet.clock : sequence.default_clock;
      read_data(packet.data,
                packet.time ? clocks_.convert(clock, packet.sequence, *packet.time) : std::nullopt);
    } catch (const protozero::exception&) {
      // The cache may now have a key whose form was never made.
      if (sequence_ != nullptr) sequence_->forms.clear();
      report(DiagnosticCode::Dropped, "Packets are damaged");
    }
  }

  void read_data(const protobuf::Field& data, MaybeNanos time) {
    switch (data.number) {
      case 0:
        return;
      case kTrackEvent:
        return track_events_.read(data.bytes, *sequence_, time);
      case kRenderStage:
        return gpu_events_.read_stage(data.bytes, *sequence_, time);
      case kGpuCounters:
        return gpu_events_.read_counters(data.bytes, time);
      case kTrackDescriptor:
        return tracks_.describe(data.bytes);
      case kThreadDescriptor:
        sequence_->default_track = ~sequence_id_;
        return tracks_.describe_thread(~sequence_id_, data.bytes);
      case kProcessTree:
        return tracks_.name_processes(data.bytes);
      case kChromeEvents:
        return read_metadata(data.bytes);
      case kTraceStats:
        return read_statistics(data.bytes);
      default:
        if (is_bookkeeping(data.number)) return;
        report(DiagnosticCode::Note,
               "Packets with " + name_of_packet(data.number) + " are not read",
               "field " + std::to_string(data.number) + " of TracePacket");
    }
  }

  void read_compressed(const protobuf::Field& data, bool was_compressed) {
    std::optional<std::string> packets;
    if (!was_compressed)
      packets = data.number == kZlibPackets ? inflate_packets(data.bytes)
                                            : unpack_zstd_packets(data.bytes);
    if (!packets) return report(DiagnosticCode::Dropped, "Compressed packets cannot be unpacked");
    protobuf::for_each_field(*packets, [this](const protobuf::Field& packet) {
      if (packet.number == 1) read_packet(packet.bytes, true);
    });
  }

  // PyTorch puts the top-level members of its JSON here.
  void read_metadata(std::string_view bundle) {
    enum { kMetadata = 2 };
    enum { kKey = 1, kText, kTruth, kNumber, kJson };
    protobuf::for_each_field(bundle, [this](const protobuf::Field& entry) {
      if (entry.number != kMetadata)
        return report(DiagnosticCode::Note, "Packets with Chrome's older events are not read");
      JsonMember member{.json = "null"};
      protobuf::for_each_field(entry.bytes, [&member](const protobuf::Field& field) {
        if (field.number == kKey) member.key = valid_utf8(field.bytes);
        if (field.number == kTruth) member.json = field.value != 0 ? "true" : "false";
        if (field.number == kNumber) member.json = std::to_string(field.integer());
        if (field.number == kText || field.number == kJson)
          member.json = protobuf::json_text(field.bytes);
        if (field.number == kJson && chrome::is_valid_json(field.bytes))
          member.json = chrome::without_blanks(field.bytes);
      });
      if (metadata_keys_.intern(member.key) == id_at<StringId>(metadata_.size()))
        metadata_.push_back(std::move(member));
    });
  }

  void read_statistics(std::string_view statistics) {
    enum { kBuffers = 1, kOverwritten = 3, kDiscarded = 18 };
    protobuf::for_each_field(statistics, [this](const protobuf::Field& buffer) {
      if (buffer.number == kBuffers && (protobuf::field_of(buffer.bytes, kOverwritten).value != 0 ||
                                        protobuf::field_of(buffer.bytes, kDiscarded).value != 0))
        report_loss();
    });
  }
  void report_loss() {
    report(DiagnosticCode::Dropped, "Perfetto lost events, since its buffer was full");
  }

  GpuBuilder<RunBuilder> gpu_;
  Tracks tracks_;
  TrackEventReader track_events_;
  GpuEventReader gpu_events_;
  Clocks clocks_;
  std::unordered_map<std::uint64_t, Sequence> sequences_;
  Sequence* sequence_ = nullptr;  // That of the packet being read.
  std::uint64_t sequence_id_ = 0;
  std::vector<JsonMember> metadata_;
  StringPool metadata_keys_;
};

}  // namespace

Format format() {
  return {is_perfetto, [](Input& input, Importer& importer) {
            std::vector<Run> runs;
            runs.push_back(TraceReader(input.filter()).read(input, importer.progress()));
            return runs;
          }};
}

}  // namespace warpsight::perfetto
