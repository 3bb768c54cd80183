#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "storage/model/timeline.h"

// The arguments that Warpsight itself reads or writes, as structs.
//
// All arguments are stored as JSON, so that each stays readable in SQL and in exports. A struct's
// fields() gives the key of each member, which is the one in PyTorch's traces. To read or write one
// more argument, add a member and its line there.
namespace warpsight {

// A member is empty where the source lacks it or gives something of another type.
using MaybeInteger = std::optional<std::int64_t>;
using IntegerList = std::vector<std::int64_t>;

// A list whose items have no one type.
struct JsonList {
  std::string text;  // To be written, it must be valid JSON.

  // Without quotes. Empty if there is no such item.
  std::string item(std::size_t at) const;
};

struct ArgField {
  // An id differs from event to event, so it is stored outside the argument set.
  enum Storage : std::uint8_t { kShared, kId };
  using Member = std::variant<MaybeInteger*, IntegerList*, std::string*, JsonList*>;

  std::string_view key;
  Member member;
  Storage storage = kShared;
};

// A call of the GPU's runtime or driver.
struct ApiCallArgs {
  MaybeInteger correlation;
  MaybeInteger result;

  auto fields() {
    return std::to_array<ArgField>(
        {{"correlation", &correlation, ArgField::kId}, {"return value", &result}});
  }
};

// Any event on a GPU.
struct StreamArgs {
  MaybeInteger device;
  MaybeInteger context;
  MaybeInteger stream;
  MaybeInteger correlation;  // That of the call that caused it.

  auto fields() {
    return std::to_array<ArgField>({{"device", &device},
                                    {"context", &context},
                                    {"stream", &stream},
                                    {"correlation", &correlation, ArgField::kId}});
  }
};

// A kernel.
struct LaunchArgs {
  IntegerList grid;
  IntegerList block;
  IntegerList cluster;
  MaybeInteger registers;      // Of a thread.
  MaybeInteger shared_memory;  // Of a block, static and dynamic together.
  MaybeInteger local_memory;   // Of a thread.
  MaybeInteger sms;            // If its context has only some of the GPU's.
  MaybeInteger occupancy;      // In percent, as Kineto estimates it.

  auto fields() {
    return std::to_array<ArgField>({{"grid", &grid},
                                    {"block", &block},
                                    {"cluster", &cluster},
                                    {"registers per thread", &registers},
                                    {"shared memory", &shared_memory},
                                    {"local memory per thread", &local_memory},
                                    {"green context SMs", &sms},
                                    {"est. achieved occupancy %", &occupancy}});
  }
};

// A copy or a memset.
struct TransferArgs {
  MaybeInteger bytes;
  MaybeInteger from_device;  // Both are given only for a copy between two GPUs.
  MaybeInteger to_device;

  auto fields() {
    return std::to_array<ArgField>(
        {{"bytes", &bytes}, {"fromDevice", &from_device}, {"toDevice", &to_device}});
  }
};

// GPU work that a CUDA graph replayed.
struct GraphNodeArgs {
  MaybeInteger graph;
  MaybeInteger node;

  auto fields() {
    return std::to_array<ArgField>({{"graph id", &graph}, {"graph node id", &node, ArgField::kId}});
  }
};

// A stream's or a thread's wait for a CUDA event.
struct EventWaitArgs {
  MaybeInteger stream;              // On which the event was recorded.
  MaybeInteger record_correlation;  // Of the call that recorded it.
  MaybeInteger event;

  auto fields() {
    return std::to_array<ArgField>(
        {{"wait_on_stream", &stream},
         {"wait_on_cuda_event_record_corr_id", &record_correlation, ArgField::kId},
         {"wait_on_cuda_event_id", &event, ArgField::kId}});
  }
};

// An op's inputs, as PyTorch records them with record_shapes. Each list has an item for each input.
struct InputArgs {
  JsonList types;
  JsonList shapes;
  JsonList strides;
  JsonList values;  // Of scalars and their lists, as Python prints them.

  // Empty unless the input is a tensor.
  IntegerList shape(std::size_t input) const;

  auto fields() {
    return std::to_array<ArgField>({{"Input type", &types},
                                    {"Input Dims", &shapes},
                                    {"Input Strides", &strides},
                                    {"Concrete Inputs", &values}});
  }
};

// A forward op, and the node that computes its gradients.
struct AutogradArgs {
  MaybeInteger sequence;  // Each forward thread counts by itself.

  auto fields() { return std::to_array<ArgField>({{"Sequence number", &sequence, ArgField::kId}}); }
};

// A collective's kernel, or the op record_param_comms around its launch.
struct CollectiveArgs {
  std::string name;
  std::string group;
  std::string group_ranks;
  MaybeInteger sequence;
  MaybeInteger source;  // The ranks of a send or a receive.
  MaybeInteger destination;

  auto fields() {
    return std::to_array<ArgField>({{"Collective name", &name},
                                    {"Process Group Name", &group},
                                    {"Process Group Ranks", &group_ranks},
                                    {"Seq", &sequence, ArgField::kId},
                                    {"Src Rank", &source},
                                    {"Dst Rank", &destination}});
  }
};

// One of PyTorch's "[memory]" instants.
struct MemoryArgs {
  static constexpr std::int64_t kCpu = 0;

  MaybeInteger device_type;
  MaybeInteger device;
  MaybeInteger bytes;  // Negative for a release.
  MaybeInteger total_allocated;
  MaybeInteger total_reserved;
  MaybeInteger address;

  auto fields() {
    return std::to_array<ArgField>({{"Device Type", &device_type},
                                    {"Device Id", &device},
                                    {"Bytes", &bytes, ArgField::kId},
                                    {"Total Allocated", &total_allocated, ArgField::kId},
                                    {"Total Reserved", &total_reserved, ArgField::kId},
                                    {"Addr", &address, ArgField::kId}});
  }
};

// What Device::properties holds.
struct DeviceProperties {
  MaybeInteger memory;
  MaybeInteger major;
  MaybeInteger minor;
  MaybeInteger sms;
  MaybeInteger warp_size;
  MaybeInteger threads_per_block;
  MaybeInteger threads_per_sm;
  MaybeInteger registers_per_block;
  MaybeInteger registers_per_sm;
  MaybeInteger shared_per_block;
  MaybeInteger shared_per_block_opt_in;
  MaybeInteger shared_per_sm;

  bool operator==(const DeviceProperties&) const = default;
  auto fields() {
    return std::to_array<ArgField>({{"totalGlobalMem", &memory},
                                    {"computeMajor", &major},
                                    {"computeMinor", &minor},
                                    {"numSms", &sms},
                                    {"warpSize", &warp_size},
                                    {"maxThreadsPerBlock", &threads_per_block},
                                    {"maxThreadsPerMultiprocessor", &threads_per_sm},
                                    {"regsPerBlock", &registers_per_block},
                                    {"regsPerMultiprocessor", &registers_per_sm},
                                    {"sharedMemPerBlock", &shared_per_block},
                                    {"sharedMemPerBlockOptin", &shared_per_block_opt_in},
                                    {"sharedMemPerMultiprocessor", &shared_per_sm}});
  }
};

// Accepts 12.0 and "12" too, which is how scripts and spreadsheets may have rewritten 12.
MaybeInteger whole_number(std::string_view json);
// The numbers of "[2, 3]". Empty if `json` is anything but a list of whole numbers.
IntegerList integer_list(std::string_view json);

void read_fields(std::string_view json_object, std::span<const ArgField> fields);
// Leaves out the members that are empty.
void write_fields(ArgsWriter& writer, std::span<const ArgField> fields);

template <class... Args>
void append_args(ArgsWriter& writer, Args... args) {
  (write_fields(writer, args.fields()), ...);
}

template <class Args>
Args parse_args(std::string_view json_object) {
  Args args;
  read_fields(json_object, args.fields());
  return args;
}

// It parses the event's JSON. For many events, use an ArgsReader.
template <class Args>
Args read_args(const Timeline& timeline, EventId event) {
  return parse_args<Args>(timeline.args.json(timeline.events.args[event]));
}

// The key of a member, as in arg_key(&LaunchArgs::grid).
template <class Args, class Type>
std::string_view arg_key(Type Args::*member) {
  Args args;
  for (const ArgField& field : args.fields()) {
    if (field.member == ArgField::Member(&(args.*member))) return field.key;
  }
  return {};
}

// For each of an event's own values, the member that takes it, or null.
using OwnMembers = std::array<MaybeInteger*, kMaxOwnValues>;
// Fills the fields that all events of `set` share, and finds the others.
OwnMembers read_shared_fields(const ArgsStore& store, ArgSetId set,
                              std::span<const ArgField> fields);

// Reads one struct from many events. It parses each argument set once; after that, an event costs
// a look-up.
template <class Args>
class ArgsReader {
 public:
  explicit ArgsReader(const Timeline& timeline) : timeline_(timeline) {}
  ArgsReader(const ArgsReader&) = delete;
  ArgsReader& operator=(const ArgsReader&) = delete;

  // The result is valid until the next call.
  const Args& of(EventId event) {
    const ArgsId id = timeline_.events.args[event];
    const auto [entry, is_new] = sets_.try_emplace(timeline_.args.set_of(id));
    Set& set = entry->second;
    if (is_new) set.own = read_shared_fields(timeline_.args, entry->first, set.args.fields());
    if (set.own == OwnMembers{}) return set.args;
    const OwnValues own = timeline_.args.own_values(id);
    for (std::size_t i = 0; i < kMaxOwnValues; ++i) {
      if (set.own[i] != nullptr) *set.own[i] = i < own.count ? own.values[i] : 0;
    }
    return set.args;
  }

 private:
  struct Set {
    Args args;
    OwnMembers own{};  // They point into `args`.
  };

  const Timeline& timeline_;
  std::unordered_map<ArgSetId, Set> sets_;
};

}  // namespace warpsight
