#include "storage/import/xplane/meanings.h"

#include <algorithm>

#include "base/text.h"
#include "storage/build/cupti_names.h"
#include "storage/import/core/device_names.h"

namespace warpsight::xplane {
namespace {

// What follows `key` in "regs:38 grid:160,1,1", up to the next blank.
std::string_view detail(std::string_view details, std::string_view key) {
  const std::size_t at = details.find(key);
  if (at == std::string_view::npos) return {};
  details.remove_prefix(at + key.size());
  return details.substr(0, details.find_first_of(" \n"));
}

LaunchArgs launch_in(std::string_view details) {
  const auto sizes = [details](std::string_view key) {
    return integer_list('[' + std::string(detail(details, key)) + ']');
  };
  LaunchArgs launch{.grid = sizes("grid:"),
                    .block = sizes("block:"),
                    .registers = parse_integer(detail(details, "regs:"))};
  for (const std::string_view key : {"shm:", "static_shared:", "dynamic_shared:", "group_mem:"}) {
    if (const MaybeInteger bytes = parse_integer(detail(details, key));
        bytes >= 0 && bytes < 1 << 30)
      launch.shared_memory = launch.shared_memory.value_or(0) + *bytes;
  }
  return launch;
}

// PyTorch's name for "MemcpyH2D", by which findings know a copy.
std::string copy_name(std::string_view name, std::string_view details) {
  if (name.size() != 9 || !name.starts_with("Memcpy") || name[7] != '2') return std::string(name);
  const std::string direction = {name[6], 't', 'o', name[8]};
  const std::int64_t source = cupti::memory_kind_named(detail(details, "kind_src:"));
  if (source == 0) return "Memcpy " + direction;
  return cupti::memcpy_name(cupti::copy_kind_named(direction), source,
                            cupti::memory_kind_named(detail(details, "kind_dst:")));
}

class EventReading {
 public:
  EventReading(const Place& place, const EventMetadata& metadata, const std::vector<Stat>& stats)
      : place_(place), metadata_(metadata), stats_(stats), name_(metadata.name) {}

  Meaning read(RunBuilder& builder) {
    Meaning meaning{.correlation = position("correlation_id"), .group = position("group_id")};
    if (!place_.device) meaning.step = position("step_num");
    // An id that is not the first of the own values could be crowded out of them.
    if (meaning.correlation) args_.id(arg_key(&ApiCallArgs::correlation), 0);
    meaning.kind = place_.device ? read_on_device() : read_on_host(meaning);
    for (std::size_t i = 0; i < stats_.size(); ++i) {
      const Stat& stat = stats_[i];
      if (i == meaning.correlation) continue;
      stat.is_integer() ? args_.id(key_of(stat), stat.value.integer())
                        : args_.json(key_of(stat), plane().json(stat));
    }
    for (const Stat& stat : metadata_.stats) args_.json(key_of(stat), plane().json(stat));
    meaning.args = builder.arguments(args_).set;
    meaning.symbol = builder.symbol_id(name_.empty() ? "(no name)" : name_, "", meaning.kind);
    if (is_gpu_work(meaning.kind) && !text("hlo_op").empty())
      meaning.hlo_op = builder.symbol_id(text("hlo_op"), "hlo_op", Kind::Op);
    return meaning;
  }

 private:
  const Plane& plane() const { return place_.plane; }
  std::string key_of(const Stat& stat) const { return valid_utf8(plane().stat_name(stat.name)); }
  std::optional<std::size_t> position(std::string_view key) const {
    const Stat* stat = plane().find(stats_, key);
    if (stat == nullptr || !stat->is_integer()) return std::nullopt;
    return static_cast<std::size_t>(stat - stats_.data());
  }
  std::string_view text(std::string_view key) const {
    const Stat* stat = plane().find(stats_, key);
    if (stat == nullptr) stat = plane().find(metadata_.stats, key);
    return stat == nullptr ? "" : plane().text(*stat);
  }
  // An op's full name has its scope, or all of its HLO text.
  void use_display_name() {
    if (metadata_.display_name.empty() || metadata_.display_name == metadata_.name) return;
    args_.text("long_name", valid_utf8(metadata_.name));
    name_ = metadata_.display_name;
  }

  Kind read_on_device() {
    use_display_name();
    Kind kind = xla_device_kind(plane().name, place_.line.name, name_);
    if (!text("memalloc_details").empty() || !text("memfree_details").empty())
      kind = Kind::GpuRange;
    if (!is_gpu_work(kind)) return kind;
    append_args(args_, StreamArgs{.device = place_.device, .stream = place_.line.id});
    const std::string_view copy = text("memcpy_details");
    if (!text("kernel_details").empty()) {
      append_args(args_, launch_in(text("kernel_details")));
      kind = Kind::Kernel;
    } else if (!copy.empty() || kind == Kind::Memcpy) {
      append_args(args_, TransferArgs{if_positive(parse_integer(detail(copy, "size:")))});
      name_ = copy_name(name_, copy);
      kind = Kind::Memcpy;
    } else if (!text("memset_details").empty()) {
      append_args(args_, TransferArgs{parse_integer(detail(text("memset_details"), "num_bytes:"))});
      kind = Kind::Memset;
    }
    name_.resize(without_descriptor_suffix(name_).size());
    return kind;
  }

  Kind read_on_host(const Meaning& meaning) {
    if (meaning.correlation) return Kind::Api;
    if (name_.starts_with('$')) return Kind::Python;
    if (meaning.step) args_.text("step", valid_utf8(name_));
    // TensorFlow calls an op "scope/name:Type".
    const bool is_tensorflow_op = !metadata_.display_name.empty() &&
                                  name_.ends_with(':' + std::string(metadata_.display_name));
    if (is_tensorflow_op) use_display_name();
    return is_tensorflow_op || !text("hlo_op").empty() ? Kind::Op : Kind::Range;
  }

  const Place& place_;
  const EventMetadata& metadata_;
  const std::vector<Stat>& stats_;
  std::string name_;
  ArgsWriter args_;
};

}  // namespace

Meaning meaning_of(const Place& place, std::uint64_t metadata_id, const std::vector<Stat>& stats,
                   RunBuilder& builder) {
  const auto metadata = place.plane.events.find(metadata_id);
  if (metadata != place.plane.events.end())
    return EventReading(place, metadata->second, stats).read(builder);
  builder.run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the file",
                                place.line.name);
  const EventMetadata none;
  return EventReading(place, none, stats).read(builder);
}

}  // namespace warpsight::xplane
