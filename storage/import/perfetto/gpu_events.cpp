#include "storage/import/perfetto/gpu_events.h"

#include <algorithm>

namespace warpsight::perfetto {
namespace {

using protobuf::field_of;

enum StageField {
  kStageDuration = 2,
  kOldQueue,
  kExtraData = 6,
  kGpu = 11,
  kQueue = 13,
  kStage,
  kStageName = 17,
  kWaits,
  kKernel,
  kStageNameId,
  kLaunch,
};

Kind kind_of_stage(std::string_view stage) {
  if (stage == "Memcpy") return Kind::Memcpy;
  if (stage == "Memset") return Kind::Memset;
  if (stage == "Annotation") return Kind::GpuRange;
  return stage == "EventRecord" || stage == "HostNode" ? Kind::Sync : Kind::Kernel;
}

LaunchArgs launch_in(std::string_view message, const Sequence& sequence) {
  enum { kGrid = 1, kBlock, kArgs };
  enum { kNameId = 1, kName, kSignedValue, kUnsignedValue };
  LaunchArgs launch;
  protobuf::for_each_field(message, [&](const protobuf::Field& field) {
    const auto member = [&field](std::uint32_t number) {
      return field_of(field.bytes, number).integer();
    };
    if (field.number == kGrid) launch.grid = {member(1), member(2), member(3)};
    if (field.number == kBlock) launch.block = {member(1), member(2), member(3)};
    if (field.number != kArgs) return;
    const std::string_view name =
        sequence.text(Interned::LaunchArgNames, field_of(field.bytes, kNameId).value)
            .value_or(field_of(field.bytes, kName).bytes);
    const std::int64_t value = (member(kSignedValue) | member(kUnsignedValue)) & 0xFFFFFFFF;
    if (name == "registers_per_thread") launch.registers = value;
    if (name == "shared_mem_dynamic") launch.shared_memory = value;
  });
  return launch;
}

}  // namespace

[[gnu::flatten]] void GpuEventReader::read_stage(std::string_view message, Sequence& sequence,
                                                 MaybeNanos time) {
  Diagnostics& diagnostics = gpu_.run().diagnostics;
  if (!time)
    return diagnostics.add(DiagnosticCode::Dropped, "Events have no time on a known clock");
  EventRecord record{.start = *time};
  bool has_duration = false;
  extras_.clear();
  key_.clear();
  key_.add(~std::uint64_t{0});  // No track event's key begins so.
  protobuf::for_each_field(message, [&](const protobuf::Field& field) {
    if (field.number == kStageDuration) {
      record.duration = field.integer();
      has_duration = true;
    } else if (field.number == kExtraData) {
      Extra& extra = extras_.emplace_back();
      protobuf::for_each_field(field.bytes, [&extra](const protobuf::Field& part) {
        (part.number == 1 ? extra.name : extra.value) = part.bytes;
      });
      if (extra.name == "correlation" || extra.name == "queued" || extra.name == "graph node id")
        extra.id = parse_integer(extra.value);
      if (extra.id && extra.name == "correlation")
        record.correlation = static_cast<std::uint64_t>(*extra.id);
      key_.add(extra.id ? extra.name : field.bytes);
      if (extra.id) key_.add_id(*extra.id);
    } else if (field.number == kWaits) {
      diagnostics.add(DiagnosticCode::Note,
                      "Dependencies between the nodes of graphs are not read");
    } else if (field.number == kOldQueue || (field.number >= kGpu && field.number <= kLaunch &&
                                             field.number != 12 && field.number != 16)) {
      key_.add(field.value << 8 | field.number);
      key_.add(field.bytes);
    }
  });
  // Older writers send the names of their queues and stages in an event of their own.
  if (!has_duration && extras_.empty())
    return diagnostics.add(DiagnosticCode::Note, "Render stages with no duration are not read");
  if (sequence.forms.size() >= protobuf::kMostKeys) sequence.forms.clear();
  const EventForm& form =
      sequence.forms.get(key_.bytes(), [&] { return form_of(message, sequence); });
  record.thread = *form.stream;
  record.symbol = form.symbol;
  gpu_.builder().add(record, {form.args, key_.own()});
}

[[gnu::noinline]] EventForm GpuEventReader::form_of(std::string_view message,
                                                    const Sequence& sequence) {
  const auto interned = [&](Interned table, std::uint32_t field) {
    return sequence.text(table, field_of(message, field).value).value_or("");
  };
  const std::string_view stage = interned(Interned::GpuSpecifications, kStage);
  std::string_view name = field_of(message, kStageName).bytes;
  for (const std::string_view other :
       {interned(Interned::EventNames, kStageNameId), interned(Interned::Kernels, kKernel), stage,
        std::string_view("(no name)")}) {
    if (name.empty()) name = other;
  }
  StreamArgs place{
      .device = static_cast<std::int32_t>(field_of(message, kGpu).value),
      .stream = field_of(message, kQueue).integer() | field_of(message, kOldQueue).integer()};
  ArgsWriter args;
  for (const Extra& extra : extras_) {
    const std::string key = valid_utf8(extra.name);
    const MaybeInteger number = parse_integer(extra.value);
    if (extra.id) {
      args.id(key, *extra.id);
    } else if (key == "stream id" && number) {
      place.stream = number;
    } else if (key == "context id") {
      place.context = if_positive(number);
    } else if (key != "device id") {
      number ? args.number(key, *number) : args.text(key, valid_utf8(extra.value));
    }
  }
  LaunchArgs launch = launch_in(field_of(message, kLaunch).bytes, sequence);
  // The static part is not in the file, so this is not what occupancy needs.
  if (const MaybeInteger dynamic = std::exchange(launch.shared_memory, std::nullopt))
    args.number("dynamic shared memory", *dynamic);
  append_args(args, place, launch);
  return {gpu_.symbol(name, kind_of_stage(stage)), gpu_.builder().arguments(args).set,
          gpu_.stream(0, place)};
}

void GpuEventReader::read_counters(std::string_view message, MaybeNanos time) {
  enum { kDescriptor = 1, kSamples, kDevice };
  enum { kSpecs = 1, kId = 1, kName };
  enum { kWhole = 2, kReal };
  protobuf::for_each_field(
      field_of(message, kDescriptor).bytes, [this](const protobuf::Field& spec) {
        if (spec.number == kSpecs)
          counter_names_[field_of(spec.bytes, kId).value] = field_of(spec.bytes, kName).bytes;
      });
  const auto device = static_cast<std::int32_t>(field_of(message, kDevice).value);
  protobuf::for_each_field(message, [&](const protobuf::Field& sample) {
    if (sample.number != kSamples) return;
    const std::uint64_t id = field_of(sample.bytes, kId).value;
    const std::string& name =
        counter_names_.try_emplace(id, "counter " + std::to_string(id)).first->second;
    const double value = field_of(sample.bytes, kReal).real() +
                         static_cast<double>(field_of(sample.bytes, kWhole).integer());
    if (time && std::isfinite(value)) {
      gpu_.builder().add_sample(gpu_.gpu_process(device), name, "value", {*time, value});
    } else {
      gpu_.run().diagnostics.add(DiagnosticCode::Dropped, "Counter samples are not numbers", name);
    }
  });
}

}  // namespace warpsight::perfetto
