#include "storage/import/snapshot/snapshot.h"

#include <map>
#include <unordered_map>

#include "base/text.h"
#include "storage/build/allocation_log.h"
#include "storage/build/run_builder.h"
#include "storage/import/snapshot/snapshot_stacks.h"
#include "storage/import/snapshot/unpickle.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight::pickle {
namespace {

constexpr std::int64_t kMostDevices = 1024;

class SnapshotReader {
 public:
  SnapshotReader(Store& store, RunBuilder& builder, Progress& progress)
      : store_(store), builder_(builder), progress_(progress), stacks_(store, builder.stacks()) {}

  void read(Value root) {
    const Value segments = root.is() == Value::Is::List ? root : field(root, "segments");
    const Value traces = field(root, "device_traces");
    const Items all_segments = store_.items(segments);
    const bool is_snapshot =
        root.is() == Value::Is::List
            ? all_segments.size() > 0 && field(all_segments[0], "blocks").is() == Value::Is::List
            : segments.is() == Value::Is::List &&
                  (all_segments.size() == 0 || traces.is() == Value::Is::List ||
                   field(all_segments[0], "blocks").is() == Value::Is::List);
    if (!is_snapshot) throw NotAProfile("it is a Python pickle, but not a PyTorch memory snapshot");
    builder_.process(process_).name = "Memory snapshot";
    builder_.thread(thread_).name = "History";

    const Items histories = store_.items(traces);
    if (histories.size() > kMostDevices) throw Error("it has histories of over 1,024 devices");
    for (std::size_t device = 0; device < histories.size(); ++device)
      read_history(static_cast<std::int32_t>(device), store_.items(histories[device]));
    for (std::size_t i = 0; i < all_segments.size(); ++i) read_segment(all_segments[i]);
    for (auto& entry : logs_) entry.second.finish(diagnostics());
    if (has_times_) read_annotations(store_.items(field(root, "external_annotations")));
    describe(field(root, "allocator_settings"));
  }

 private:
  Value field(Value dict, std::string_view name) { return store_.at(dict, store_.key(name)); }
  std::optional<std::int64_t> number(Value dict, Value key) {
    return store_.at(dict, key).integer();
  }
  Diagnostics& diagnostics() { return builder_.run().diagnostics; }
  void drop() {
    diagnostics().add(DiagnosticCode::Dropped, "Entries of the snapshot could not be read");
  }

  AllocationLog& log_of(std::int32_t device) {
    const auto keep = [this](const Allocation& made) { builder_.add_allocation(made); };
    return logs_.try_emplace(device, device, thread_, keep).first->second;
  }

  MaybeNanos time_of(Value entry) {
    const std::optional<std::int64_t> micros = number(entry, time_);
    return micros > 0 && micros < kMaxTime / 1000 ? MaybeNanos(*micros * 1000) : std::nullopt;
  }

  void read_history(std::int32_t device, Items entries) {
    if (entries.size() == 0) return;
    AllocationLog& log = log_of(device);
    const auto key = [this](std::string_view name) { return store_.key(name); };
    const Value action_key = key("action");
    const Value address_key = key("addr");
    const std::array allocations = {key("alloc")};
    // A block that other streams still use is not free until they are done.
    const std::array releases = {key("free_completed"), key("free")};
    const std::array reservations = {key("segment_alloc"), key("segment_map")};
    const std::array returns = {key("segment_free"), key("segment_unmap")};
    const std::array failures = {key("oom")};
    const std::array others = {key("free_requested"), key("snapshot"), key("annotate")};
    if (history_.begin > history_.end) has_times_ = time_of(entries[0]).has_value();

    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (i % 65536 == 0) progress_.check();
      const Value entry = entries[i];
      const auto is = [action = store_.at(entry, action_key)](const auto& actions) {
        return std::ranges::count(actions, action) > 0;
      };
      if (is(others)) continue;
      const MaybeNanos time = has_times_ ? time_of(entry) : static_cast<Nanos>(i + 1) * 1000;
      const std::optional<std::int64_t> bytes = number(entry, size_);
      const std::optional<std::int64_t> address = number(entry, address_key);
      if (!time || !bytes || (!address && !is(failures))) {
        drop();
        continue;
      }
      history_ = {std::min(history_.begin, *time), std::max(history_.end, *time + 1000)};
      AllocationLog::Request request{*time, thread_,
                                     static_cast<std::uint64_t>(address.value_or(0)), *bytes};
      if (is(allocations) || is(failures))
        request.call_site = stacks_.of(store_.at(entry, frames_));
      if (is(allocations)) {
        log.allocate(request);
      } else if (is(releases)) {
        log.release(request);
      } else if (is(reservations)) {
        log.reserve(request);
      } else if (is(returns)) {
        log.unreserve(request);
      } else if (is(failures)) {
        request.address = 0;
        log.fail(request, field(entry, "device_free").integer());
      } else {
        drop();
      }
    }
  }

  void read_segment(Value segment) {
    const std::optional<std::int64_t> address = number(segment, address_);
    const std::optional<std::int64_t> bytes = field(segment, "total_size").integer();
    const std::int64_t device = field(segment, "device").integer().value_or(0);
    if (!address || !bytes || device < 0 || device >= kMostDevices) return drop();
    AllocationLog& log = log_of(static_cast<std::int32_t>(device));
    auto next = static_cast<std::uint64_t>(*address);
    log.has_segment_left(next, *bytes);
    const Items blocks = store_.items(field(segment, "blocks"));
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const std::optional<std::int64_t> size = number(blocks[i], size_);
      // Before PyTorch 2.1, a block has no address, and its request and frames are in a history.
      if (const auto given = number(blocks[i], address_)) next = static_cast<std::uint64_t>(*given);
      if (!size) {
        drop();
      } else if (store_.text(field(blocks[i], "state")).starts_with("active")) {
        read_block(blocks[i], {.thread = thread_, .address = next, .bytes = *size}, log);
      }
      next += static_cast<std::uint64_t>(size.value_or(0));
    }
  }

  void read_block(Value block, AllocationLog::Request request, AllocationLog& log) {
    const Items history = store_.items(field(block, "history"));
    const Value details = history.size() > 0 ? history[0] : block;
    for (const Value asked : {field(details, "real_size"), field(block, "requested_size")}) {
      if (asked.integer() > 0) request.bytes = *asked.integer();
    }
    request.call_site = stacks_.of(store_.at(details, frames_));
    // A stack shows that the history was on when the block was allocated.
    if (log.has_block_left(request) && request.call_site != kNoCallSite) ++lost_entries_;
  }

  // The ranges of record_function, among them the optimizer's steps.
  void read_annotations(Items annotations) {
    std::map<std::pair<std::int64_t, std::size_t>, std::vector<Nanos>> open;  // By device and name.
    for (std::size_t i = 0; i < annotations.size(); ++i) {
      const Value name = field(annotations[i], "name");
      const MaybeNanos time = time_of(annotations[i]);
      if (!time || name.is() != Value::Is::Text || *time < history_.begin) continue;
      std::vector<Nanos>& starts =
          open[{field(annotations[i], "device").integer().value_or(0), name.index()}];
      if (store_.text(field(annotations[i], "stage")) == "START") {
        starts.push_back(*time);
      } else if (!starts.empty()) {
        const std::string_view text = store_.text(name).substr(0, 1000);
        builder_.add({thread_, builder_.symbol_id(text, "user_annotation", Kind::Range),
                      starts.back(), *time - starts.back()});
        starts.pop_back();
      }
    }
  }

  void describe(Value settings) {
    Run& run = builder_.run();
    run.format = kSnapshotFormat;
    const std::string_view conf = store_.text(field(settings, "PYTORCH_CUDA_ALLOC_CONF"));
    if (!conf.empty())
      run.metadata.push_back({"PYTORCH_CUDA_ALLOC_CONF", json_quote(valid_utf8(conf))});
    if (field(settings, "expandable_segments").integer() == 1)
      run.metadata.push_back({std::string(kExpandableSegmentsKey), "1"});
    if (history_.begin > history_.end) {
      return diagnostics().add(
          DiagnosticCode::Note,
          "The memory snapshot has no history, so it gives only what was alive "
          "when it was taken; torch.cuda.memory._record_memory_history() "
          "records one");
    }
    // A run spans its events.
    for (const auto& [name, time] :
         {std::pair("History begins", history_.begin), std::pair("History ends", history_.end)}) {
      builder_.add({.thread = thread_,
                    .symbol = builder_.symbol_id(name, "memory_history", Kind::Other),
                    .start = time,
                    .flags = kInstant});
    }
    if (!has_times_) {
      diagnostics().add(DiagnosticCode::Note,
                        "The memory history has no times, so each entry is shown as a microsecond");
    }
    if (lost_entries_ > 0) {
      diagnostics().add(DiagnosticCode::Note,
                        "The memory history was cut short, and lacks the allocation of blocks that "
                        "are still alive; a larger max_entries keeps more",
                        {}, lost_entries_);
    }
  }

  Store& store_;
  RunBuilder& builder_;
  Progress& progress_;
  SnapshotStacks stacks_;
  ProcessId process_ = builder_.process_id("0");
  ThreadId thread_ = builder_.thread_id(process_, "0");
  Value address_ = store_.key("address");
  Value size_ = store_.key("size");
  Value time_ = store_.key("time_us");
  Value frames_ = store_.key("frames");
  std::map<std::int32_t, AllocationLog> logs_;
  Interval history_{kMaxTime, 0};
  bool has_times_ = false;
  std::int64_t lost_entries_ = 0;
};

std::vector<Run> read_snapshot(Input& input, Importer& importer) {
  RunBuilder builder;
  {
    Store store;
    const Value root = unpickle(input, store);
    importer.progress().begin("Reading the history");
    SnapshotReader(store, builder, importer.progress()).read(root);
  }
  std::vector<Run> runs;
  runs.push_back(std::move(builder).finish(importer.progress()));
  return runs;
}

}  // namespace
}  // namespace warpsight::pickle

namespace warpsight {

Format memory_snapshot_format() {
  return {pickle::is_pickle, pickle::read_snapshot};
}

}  // namespace warpsight
