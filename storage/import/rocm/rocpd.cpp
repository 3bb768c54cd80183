#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "storage/import/nsight/profiler_database.h"
#include "storage/import/nsight/tables.h"
#include "storage/import/rocm/agents.h"
#include "storage/import/rocm/outputs.h"
#include "storage/import/rocm/rocm_builder.h"
#include "storage/import/rocm/rocprofv3.h"

namespace warpsight::rocm {
namespace {

using nsight::Rows;

// A launcher tells each process its rank.
MaybeInteger rank_in(std::string_view environment) {
  const std::vector<JsonMember> variables = json_members(environment);
  const auto number = [&](const char* name) {
    return parse_integer(find_member(variables, name).value_or(""));
  };
  for (const auto& [rank, size] :
       {std::pair("RANK", "WORLD_SIZE"), std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("PMI_RANK", "PMI_SIZE"), std::pair("SLURM_PROCID", "SLURM_NTASKS")}) {
    if (number(size) > 1 && number(rank) >= 0) return number(rank);
  }
  return std::nullopt;
}

// Reads the tables of one process, whose names all end in its `suffix`.
class RocpdReader {
 public:
  RocpdReader(nsight::Tables& tables, std::string suffix, WindowFilter* filter)
      : tables_(tables), suffix_(std::move(suffix)), rocm_(filter) {}

  Run read(Progress& progress) && {
    rocm_.run().format = kRocpdFormat;
    tables_.load_strings(table("string"), "string");
    read_processes();
    read_agents();
    read_events();
    read_regions();
    read_marks();
    read_kernels();
    read_copies();
    read_counters();
    for (const std::string& name : tables_.unread()) {
      if (name.starts_with("rocpd_") && name.ends_with(suffix_) &&
          !name.starts_with("rocpd_info_") && name != table("metadata"))
        rocm_.note_unread(name.substr(0, name.size() - suffix_.size()),
                          tables_.about_how_many_rows(name));
    }
    return std::move(rocm_).finish(progress);
  }

 private:
  struct Event {
    std::int64_t category = 0;
    std::int64_t correlation = 0;
  };
  struct Kernel {
    std::string name;
    std::int64_t registers = kNoNumber;
  };
  struct Launch {
    std::int64_t kernel = 0;
    std::int64_t dispatch = 0;
    std::int64_t device = 0;
  };
  template <class Value>
  using ById = std::unordered_map<std::int64_t, Value>;

  std::string table(std::string_view name) const { return "rocpd_" + std::string(name) + suffix_; }
  Rows select(std::string_view name, std::initializer_list<std::string_view> columns) const {
    return tables_.select(table(name), columns);
  }
  template <class Value>
  static Value find(const ById<Value>& values, MaybeInteger id, const Value& otherwise = {}) {
    const auto found = id ? values.find(*id) : values.end();
    return found == values.end() ? otherwise : found->second;
  }
  std::string_view string(MaybeInteger id) const {
    return tables_.string(id).value_or("(no name)");
  }
  std::int64_t device_of(MaybeInteger agent) const { return find(devices_, agent); }
  ThreadId thread_of(MaybeInteger process, MaybeInteger thread) {
    return rocm_.gpu().host_thread(find(pids_, process, process.value_or(kNoNumber)),
                                   find(tids_, thread, thread.value_or(kNoNumber)));
  }
  // Each query of events begins with these three columns.
  Span span_of(const Rows& row) const {
    return {row.number(0), row.number(1), find(events_, row.number(2)).correlation};
  }

  void read_processes() {
    for (Rows rows = select("info_process", {"id", "pid", "command", "environment"});
         rows.next();) {
      pids_[rows.number_or(0, 0)] = rows.number_or(1, kNoNumber);
      const std::string_view command = rows.bytes(2);
      rocm_.gpu().name_process(rows.number_or(1, kNoNumber),
                               std::string(command.substr(0, command.find(' '))));
      rocm_.run().rank = pids_.size() == 1 ? rank_in(rows.bytes(3)) : std::nullopt;
    }
    for (Rows rows = select("info_thread", {"id", "tid", "pid", "name"}); rows.next();) {
      tids_[rows.number_or(0, 0)] = rows.number_or(1, kNoNumber);
      rocm_.gpu().name_thread(find(pids_, rows.number(2)), rows.number_or(1, kNoNumber),
                              rows.text(3));
    }
  }

  void read_agents() {
    Rows rows = select("info_agent", {"id", "type", "type_index", "product_name|name", "extdata"});
    while (rows.next()) {
      if (rows.bytes(1) != "GPU") continue;
      devices_[rows.number_or(0, 0)] = rows.number_or(2, 0);
      const std::vector<JsonMember> properties = json_members(rows.bytes(4));
      add_agent(rocm_.run(), rows.number_or(2, 0), rows.bytes(3), [&](std::string_view key) {
        return parse_integer(find_member(properties, key).value_or(""));
      });
    }
  }

  // What the other formats call the correlation id is the stack id here.
  void read_events() {
    for (Rows rows = select("event", {"id", "category_id", "stack_id", "extdata"}); rows.next();) {
      events_[rows.number_or(0, 0)] = {rows.number_or(1, 0), rows.number_or(2, 0)};
      if (contains(rows.bytes(3), "\"message\""))
        messages_[rows.number_or(0, 0)] =
            find_member(json_members(rows.bytes(3)), "message").value_or("");
    }
  }

  void add_call(ThreadId thread, MaybeInteger event, std::string_view name, const Span& span) {
    const std::string_view domain = string(find(events_, event).category);
    const std::string message = find(messages_, event);
    // Releases differ in which of the two is ROCTx's function, and which the user's text.
    const bool is_swapped = message.starts_with("roctx") && !name.starts_with("roctx");
    rocm_.add_call(thread, domain, is_swapped ? std::string_view(message) : name,
                   is_swapped ? name : std::string_view(message), span);
  }

  void read_regions() {
    Rows rows = select("region", {"start", "end", "event_id", "pid", "tid", "name_id"});
    while (rows.next())
      add_call(thread_of(rows.number(3), rows.number(4)), rows.number(2), string(rows.number(5)),
               span_of(rows));
  }

  void read_marks() {
    ById<std::array<MaybeInteger, 2>> threads;
    for (Rows rows = select("track", {"id", "pid", "tid"}); rows.next();)
      threads[rows.number_or(0, 0)] = {rows.number(1), rows.number(2)};
    for (Rows rows = select("sample", {"timestamp", "track_id", "event_id"}); rows.next();) {
      const std::string_view domain = string(find(events_, rows.number(2)).category);
      if (!domain.starts_with("MARKER_CORE")) {
        rocm_.note_unread("rocpd_sample", 1);
        continue;
      }
      const auto [process, thread] = find(threads, rows.number(1));
      rocm_.add_call(thread_of(process, thread), domain, "roctxMarkA",
                     find(messages_, rows.number(2)), {rows.number(0), rows.number(0)});
    }
  }

  void read_kernels() {
    for (Rows rows =
             select("info_kernel_symbol", {"id", "display_name|kernel_name", "arch_vgpr_count"});
         rows.next();)
      kernels_[rows.number_or(0, 0)] = {rows.text(1), rows.number_or(2, kNoNumber)};
    const bool has_counters = tables_.about_how_many_rows(table("pmc_event")) > 0;
    enum {
      kKernel = 3,
      kDispatch,
      kAgent,
      kStream,
      kQueue,
      kLds,
      kScratch,
      kGrid,
      kGroup = kGrid + 3
    };
    Rows rows = select(
        "kernel_dispatch",
        {"start", "end", "event_id", "kernel_id", "dispatch_id", "agent_id", "stream_id",
         "queue_id", "group_segment_size", "private_segment_size", "grid_size_x", "grid_size_y",
         "grid_size_z", "workgroup_size_x", "workgroup_size_y", "workgroup_size_z"});
    const auto sizes = [&rows](int first) {
      return std::array{rows.number_or(first, 0), rows.number_or(first + 1, 0),
                        rows.number_or(first + 2, 0)};
    };
    while (rows.next()) {
      const Kernel& kernel = kernel_with(rows.number_or(kKernel, 0));
      const std::int64_t device = device_of(rows.number(kAgent));
      rocm_.add_kernel(
          kernel.name,
          {device, rows.number_or(kStream, kNoNumber), rows.number_or(kQueue, kNoNumber),
           sizes(kGrid), sizes(kGroup), kernel.registers, rows.number_or(kLds, kNoNumber),
           rows.number_or(kScratch, kNoNumber)},
          span_of(rows));
      if (has_counters)
        launches_[rows.number_or(2, 0)] = {rows.number_or(kKernel, 0), rows.number_or(kDispatch, 0),
                                           device};
    }
  }

  const Kernel& kernel_with(std::int64_t id) {
    const auto [entry, is_new] = kernels_.try_emplace(id);
    if (is_new) {
      entry->second.name = "(no name " + std::to_string(id) + ')';
      rocm_.run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the database",
                                  entry->second.name);
    }
    return entry->second;
  }

  void read_copies() {
    Rows rows = select("memory_copy", {"start", "end", "event_id", "name_id", "src_agent_id",
                                       "dst_agent_id", "stream_id", "size"});
    while (rows.next()) {
      rocm_.add_copy(string(rows.number(3)),
                     {device_of(rows.number(4)), device_of(rows.number(5)),
                      rows.number_or(6, kNoNumber), rows.number_or(7, kNoNumber)},
                     span_of(rows));
    }
  }

  void read_counters() {
    ById<std::string> names;
    for (Rows rows = select("info_pmc", {"id", "name"}); rows.next();)
      names[rows.number_or(0, 0)] = rows.text(1);
    for (Rows rows = select("pmc_event", {"event_id", "pmc_id", "value"}); rows.next();) {
      const auto launch = launches_.find(rows.number_or(0, kNoNumber));
      if (launch == launches_.end()) {
        rocm_.note_unread("rocpd_pmc_event", 1);
      } else {
        rocm_.add_counter(kernel_with(launch->second.kernel).name, launch->second.dispatch,
                          launch->second.device, find(names, rows.number(1)), rows.real(2));
      }
    }
  }

  nsight::Tables& tables_;
  std::string suffix_;
  RocmBuilder rocm_;
  ById<std::int64_t> pids_;
  ById<std::int64_t> tids_;
  ById<std::int64_t> devices_;
  ById<Event> events_;
  ById<std::string> messages_;
  ById<Kernel> kernels_;
  ById<Launch> launches_;  // By event.
};

// The schema stands on a database's first pages.
bool is_rocpd(std::string_view head) {
  return sqlite::has_sqlite_header(head) && contains(head, "rocpd_");
}

std::vector<Run> read_rocpd(Input& input, Importer& importer) {
  constexpr std::string_view kEvents = "rocpd_event";
  bool is_rpd = false;
  std::vector<Run> runs =
      read_tables(input.as_file(), importer.progress(), [&](nsight::Tables& tables) {
        is_rpd = tables.has("rocpd_api");
        std::vector<std::string> names = tables.names();
        std::erase_if(names, [&](const std::string& name) { return !name.starts_with(kEvents); });
        std::vector<Run> read;
        read.reserve(names.size());
        for (const std::string& name : names) {
          read.push_back(RocpdReader(tables, name.substr(kEvents.size()),
                                     names.size() == 1 ? input.filter() : nullptr)
                             .read(importer.progress()));
        }
        return read;
      });
  if (runs.empty() && is_rpd) {
    throw Error(
        "it is a database of rocmProfileData (RPD), not of rocprofv3; convert it with that "
        "tool's rpd2tracing.py and open the JSON file");
  }
  if (runs.empty())
    runs.push_back(read_profiler_database(input.as_file(), importer.progress(), input.filter()));
  return runs;
}

}  // namespace

Format rocpd_format() {
  return {is_rocpd, read_rocpd, drop_other_outputs};
}

}  // namespace warpsight::rocm
