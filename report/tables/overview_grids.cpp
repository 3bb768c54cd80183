#include "report/tables/overview_grids.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/findings/profiler_cost.h"
#include "analysis/index/arguments.h"
#include "analysis/run/platform.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "report/tables/reading_grids.h"

namespace warpsight {
namespace {

void add_split_columns(Grid& grid) {
  grid.headings.insert(
      grid.headings.end(),
      {time_column("compute", "Compute"), time_column("exposed_comm", "Exposed comm."),
       time_column("exposed_copies", "Exposed copies"), time_column("idle", "Idle")});
}

void add_split(std::vector<Cell>& row, const TimeSplit& split) {
  row.insert(row.end(),
             {split.compute, split.exposed_communication, split.exposed_copies, split.idle});
}

Cell share_cell(MaybeNanos part, MaybeNanos whole) {
  return part && whole > 0 ? Cell(share_of(*part, *whole)) : Cell();
}

std::vector<const OpRow*> first_rows(const OpTable& table, std::size_t count,
                                     bool (*wanted)(Kind)) {
  std::vector<const OpRow*> rows;
  for (const OpRow& row : table.rows) {
    if (rows.size() < count && wanted(row.kind)) rows.push_back(&row);
  }
  return rows;
}

}  // namespace

Heading time_column(std::string key, std::string title) {
  return {std::move(key) + "_ns", std::move(title), Unit::Duration};
}

Grid finding_grid(const Overview& overview) {
  Grid grid{{{"code", "Code"},
             {"ns", "At stake", Unit::Duration},
             {"share", "Share", Unit::Share},
             {"title", "Finding"},
             {"message", "Evidence", Unit::Name},
             {"advice", "Try"},
             time_column("step", "In a step"),
             {"where", "Where", Unit::Name},
             {"layer", "Layer", Unit::Name},
             time_column("gain", "Gain")}};
  for (const Finding& finding : overview.findings) {
    grid.rows.push_back({std::string(finding_code(finding.code)), finding.at_stake,
                         share_cell(finding.at_stake, finding.out_of), finding.title,
                         finding.evidence, finding.advice, to_cell(overview.in_a_step(finding)),
                         finding.where ? Cell(short_text(*finding.where)) : Cell(),
                         text_or_unknown(finding.layer), to_cell(finding.gain)});
  }
  return grid;
}

Grid change_grid(const Overview& overview) {
  Grid grid{{{"title", "Change", Unit::Name},
             time_column("gain", overview.focus.steps > 0 ? "Gain a step" : "Gain"),
             {"share", "Share", Unit::Share},
             {"what_if", "Options of what-if", Unit::Name}}};
  for (const Suggestion& change : overview.changes) {
    grid.rows.push_back({change.title, change.gain, share_of(change.gain, overview.graph_step_time),
                         text_or_unknown(options_for(change.question))});
  }
  return grid;
}

Grid gpu_grid(const Overview& overview) {
  Grid grid{{{"name", "GPU", Unit::Name},
             {"model", "", Unit::Name},
             time_column("start"),
             time_column("span", "Span"),
             time_column("busy"),
             time_column("comm"),
             time_column("comm_overlapped")}};
  add_split_columns(grid);
  for (const GpuOverview& gpu : overview.gpus) {
    grid.rows.push_back({gpu.name, text_or_unknown(gpu.model), gpu.span.begin, gpu.span.length(),
                         gpu.split.busy(), gpu.communication, gpu.overlapped_communication()});
    add_split(grid.rows.back(), gpu.split);
  }
  return grid;
}

Grid device_grid(const Overview& overview) {
  Grid grid{{{"index", "Device", Unit::Number},
             {"name", "Model", Unit::Name},
             {"sms", "SMs", Unit::Count},
             {"memory_bytes", "Memory", Unit::Bytes},
             {"capability", "Capability", Unit::Name}}};
  const Run& run = overview.run();
  for (const Device& device : run.devices) {
    const bool used =
        run.digest || std::ranges::any_of(overview.gpus, [&](const GpuOverview& gpu) {
          return run.timeline->processes[index_of(gpu.process)].device == device.index;
        });
    if (!used && !overview.gpus.empty()) continue;
    const auto given = parse_args<DeviceProperties>(device.properties);
    grid.rows.push_back(
        {device.index, text_or_unknown(device.name), to_cell(given.sms), to_cell(given.memory),
         given.major ? Cell(fmt::format("{}.{}", *given.major, given.minor.value_or(0))) : Cell()});
  }
  return grid;
}

Grid step_grid(const Overview& overview, std::size_t gpu) {
  Grid grid{{{"number", "Step", Unit::Number},
             {"state", ""},
             {"remark", "State"},
             {"kind", "Kind"},
             {"batch", "Batch", Unit::Count},
             {"tokens", "Tokens", Unit::Count},
             time_column("start"),
             time_column("time", "Time"),
             time_column("duration", overview.gpus.empty() ? "" : "On the host"),
             time_column("excess"),
             time_column("pause"),
             time_column("gpu_time", "GPU time")}};
  add_split_columns(grid);
  // Of the host's parts, only those that some step has are worth a column.
  const std::vector<TimePart> host_parts =
      overview.host ? overview.parts() : std::vector<TimePart>();
  for (const TimePart& part : host_parts)
    grid.headings.push_back(
        time_column(std::string(part.key), part.time > 0 ? std::string(part.title) : ""));
  for (const Step& step : overview.steps.all) {
    const std::size_t index = grid.rows.size();
    const std::string state(state_name(step.state));
    std::vector<Cell>& row = grid.rows.emplace_back(std::vector<Cell>{
        step.number, state, step.is_slow() ? "slow" : state,
        text_or_unknown(std::string(step_kind_name(step.load.kind))), to_cell(step.load.batch),
        to_cell(step.load.tokens), step.span.begin, step.time(), step.span.length(), step.excess,
        step.pause, to_cell(step.gpu_time)});
    if (!overview.gpus.empty()) add_split(row, overview.gpus[gpu].steps[index]);
    row.resize(grid.headings.size() - host_parts.size());
    if (!overview.host) continue;
    for (const TimePart& part : overview.parts_of_step(index, 0)) row.emplace_back(part.time);
  }
  return grid;
}

Grid step_kind_grid(const Overview& overview) {
  Grid grid{{{"kind", "Kind"},
             {"steps", "Steps", Unit::Count},
             time_column("step_time", "Mean"),
             time_column("step_median", "Median"),
             {"batch", "Mean batch", Unit::Count},
             {"tokens_per_second", "Tokens a second", Unit::Count},
             {"idle_share", "GPU idle", Unit::Share}}};
  for (const StepKind kind : {StepKind::Prefill, StepKind::Decode, StepKind::Mixed}) {
    Durations times;
    Nanos time = 0;
    Nanos paused = 0;
    Nanos idle = 0;
    std::int64_t batches = 0;
    std::optional<std::int64_t> tokens = 0;
    for (std::size_t i = 0; i < overview.steps.all.size(); ++i) {
      const Step& step = overview.steps.all[i];
      if (!step.is_steady() || step.load.kind != kind) continue;
      times.add(step.time());
      time += step.time();
      paused += step.pause - step.waiting;
      if (!overview.gpus.empty()) idle += overview.gpus[overview.busiest_gpu].steps[i].idle;
      batches += step.load.batch.value_or(0);
      tokens =
          tokens && step.load.tokens ? std::optional(*tokens + *step.load.tokens) : std::nullopt;
    }
    const auto count = static_cast<std::int64_t>(times.size());
    if (count == 0) continue;
    grid.rows.push_back(
        {std::string(step_kind_name(kind)), count, (time + count / 2) / count,
         to_cell(std::move(times).spread().median), (batches + count / 2) / count,
         tokens && time > 0 ? Cell(saturated(1e9 * share_of(*tokens, time + paused))) : Cell(),
         overview.gpus.empty() ? Cell() : share_cell(idle, time)});
  }
  return grid;
}

Grid part_grid(const Overview& overview) {
  Grid grid{{{"part", ""},
             {"title", "Part"},
             {"ns", "Time", Unit::Duration},
             time_column("step", "In a step"),
             {"share", "Share", Unit::Share}}};
  const std::vector<TimePart> parts = overview.parts();
  const auto steps = static_cast<Nanos>(overview.focus.steps);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].time == 0) continue;
    // The causes of idle time follow the three kinds of work.
    const bool is_idle = !overview.gpus.empty() && i >= 3;
    grid.rows.push_back(
        {std::string(parts[i].key),
         is_idle ? "Idle: " + mid_sentence(parts[i].title) : std::string(parts[i].title),
         parts[i].time, steps > 1 ? Cell(parts[i].time / steps) : Cell(),
         share_cell(parts[i].time, overview.focus.total)});
  }
  std::ranges::stable_sort(grid.rows, std::greater(), [](const std::vector<Cell>& row) {
    return std::get<std::int64_t>(row[2]);
  });
  return grid;
}

Grid idle_cause_grid(const GpuOverview& gpu) {
  Grid grid{{{"cause", ""},
             {"title", "Cause"},
             {"ns", "Idle", Unit::Duration},
             {"share", "Share", Unit::Share},
             {"gaps", "Gaps", Unit::Count}}};
  std::vector<GapCause> causes;
  for (const GapCause cause : IdRange<GapCause>{0, kGapCauseCount}) {
    if (gpu.idle(cause).gaps > 0) causes.push_back(cause);
  }
  std::ranges::stable_sort(causes, std::greater(),
                           [&](GapCause cause) { return gpu.idle(cause).time; });
  for (const GapCause cause : causes) {
    const GpuOverview::Idle& idle = gpu.idle(cause);
    grid.rows.push_back({std::string(cause_code(cause)), std::string(cause_title(cause)), idle.time,
                         share_cell(idle.time, gpu.split.idle), idle.gaps});
  }
  return grid;
}

Grid gap_grid(const std::vector<CitedGap>& gaps) {
  Grid grid{{{"cause", ""},
             {"title", "Cause"},
             time_column("duration", "Gap"),
             time_column("start", "At"),
             {"host_work", "Host work", Unit::Name},
             time_column("host_work", "Its part"),
             {"next", "", Unit::Name}}};
  for (const CitedGap& gap : gaps) {
    grid.rows.push_back({std::string(cause_code(gap.cause)), std::string(cause_title(gap.cause)),
                         gap.span.length(), gap.span.begin, text_or_unknown(gap.host_work),
                         to_cell(gap.part_of_host_work), text_or_unknown(gap.next)});
  }
  return grid;
}

Grid class_grid(const Overview& overview) {
  Grid grid{{{"name", "Class"},
             {"ns", "GPU time", Unit::Duration},
             {"share", "Share", Unit::Share},
             {"calls", "Calls", Unit::Count}}};
  for (const ClassTime& total : overview.classes) {
    grid.rows.push_back({std::string(total.name), total.time,
                         share_cell(total.time, overview.analysed->table.gpu_time),
                         to_cell(total.calls)});
  }
  return grid;
}

Grid benchmark_grid(const Run& run) {
  Grid grid = measurement_grid(run);
  grid.headings.push_back({"profiler_on_over_off", "Profiler on / off", Unit::Ratio});
  for (std::vector<Cell>& row : grid.rows) row.emplace_back();
  for (const ProfilerCost& cost : profiler_costs(run)) grid.rows[cost.on].back() = cost.ratio;
  return grid;
}

std::vector<const OpRow*> top_kernels(const OpTable& table, std::size_t count) {
  return first_rows(table, count, is_gpu_work);
}

std::vector<const OpRow*> top_ops(const OpTable& table, std::size_t count) {
  return first_rows(table, count, [](Kind kind) { return kind == Kind::Op; });
}

Grid top_row_grid(const OpTable& table, const std::vector<const OpRow*>& rows) {
  Grid grid{{{"name", "", Unit::Name},
             {"short_name", "Name", Unit::Name},
             time_column("gpu_self", "Self GPU"),
             {"gpu_share", "Share", Unit::Share},
             time_column("cpu_self", "Self CPU"),
             {"calls", "Calls", Unit::Count}}};
  for (const OpRow* row : rows) {
    grid.rows.push_back({row->name, row->short_name, to_cell(row->gpu_self),
                         share_cell(row->gpu_self, table.gpu_time), to_cell(row->cpu_self),
                         to_cell(row->calls)});
  }
  return grid;
}

Grid sweep_grid(const Sweep& sweep) {
  Grid grid{{{"run", "Run", Unit::Number}}};
  for (const Sweep::Parameter& parameter : sweep.parameters)
    grid.headings.push_back({parameter.name, parameter.name, Unit::Number});
  for (const Sweep::Series& metric : sweep.metrics)
    grid.headings.push_back({metric.name, metric.name, Unit::Duration});
  for (const HeatMap::Row& row : sweep.ops.rows) {
    std::vector<Cell>& cells = grid.rows.emplace_back(1, static_cast<std::int64_t>(row.run));
    for (const Sweep::Parameter& parameter : sweep.parameters)
      cells.emplace_back(parameter.values[row.run]);
    for (const Sweep::Series& metric : sweep.metrics)
      cells.push_back(to_cell(metric.values[row.run]));
  }
  return grid;
}

Grid heat_map_grid(const HeatMap& map) {
  Grid grid{{{"label", "Run", Unit::Name}}};
  for (const std::string& column : map.columns)
    grid.headings.push_back({column, column, Unit::Duration});
  for (const HeatMap::Row& row : map.rows) {
    std::vector<Cell>& cells = grid.rows.emplace_back(1, row.label);
    for (const MaybeNanos value : row.values) cells.push_back(to_cell(value));
  }
  return grid;
}

Grid for_people(Grid grid) {
  for (std::size_t column = grid.headings.size(); column-- > 0;) {
    const bool known = std::ranges::any_of(grid.rows, [column](const std::vector<Cell>& row) {
      return !std::holds_alternative<std::monostate>(row[column]);
    });
    if (known && !grid.headings[column].title.empty()) continue;
    const auto at = static_cast<std::ptrdiff_t>(column);
    grid.headings.erase(grid.headings.begin() + at);
    for (std::vector<Cell>& row : grid.rows) row.erase(row.begin() + at);
  }
  return grid;
}

std::string steps_sentence(const Overview& overview) {
  const Steps& steps = overview.steps;
  std::string text = format_count(std::ssize(steps.all), "step") + ", " + steps.how + ".";
  if (!steps.mean) return text + " None is steady, so there is no step time.";
  const auto steady = static_cast<std::int64_t>(steps.steady_count);
  const bool are_all = steps.all.size() == steps.steady_count;
  text += steady == 1
              ? fmt::format(" {} takes {}.", are_all ? "It" : "The steady one",
                            format_duration(*steps.mean))
              : fmt::format(" {} take {} on average (median {}).",
                            are_all ? "They" : "The " + format_count(steady) + " steady ones",
                            format_duration(*steps.mean), format_duration(*steps.median));
  if (const auto slow = std::ranges::count_if(steps.all, &Step::is_slow); slow > 0)
    text += fmt::format(" {} of them {} slow.", format_count(slow), slow == 1 ? "is" : "are");
  const Nanos between = time_between_steps(steps);
  if (between > 0 && between / steady >= *steps.mean / 1000)
    text += fmt::format(" Another {} in all pass between them.", format_duration(between));
  return text;
}

std::string stake_of(const Overview& overview, const Finding& finding) {
  const MaybeNanos in_a_step = overview.in_a_step(finding);
  return (in_a_step ? format_duration(*in_a_step) + " a step" : format_duration(finding.at_stake)) +
         " · " + format_share(share_of(finding.at_stake, finding.out_of));
}

std::string gain_text(const Overview& overview, Nanos gain) {
  return fmt::format("{}{} ({})", format_duration(gain), overview.focus.steps > 0 ? " a step" : "",
                     format_share(share_of(gain, overview.graph_step_time)));
}

std::string gain_sentence(const Overview& overview, const Finding& finding) {
  if (!finding.gain) return {};
  const std::string cure = mid_sentence(in_terms_of(overview.run(), cure_of(finding.code)));
  if (*finding.gain < overview.graph_step_time / 200)
    return fmt::format("Predicted gain: none, even if you {}. Something else sets the time.", cure);
  std::string text =
      fmt::format("Predicted gain: {}, if you {}.", gain_text(overview, *finding.gain), cure);
  if (*finding.whole_gain > *finding.gain + overview.graph_step_time / 200)
    text += fmt::format(" Other waits would shrink too, for {} in all.",
                        format_duration(*finding.whole_gain));
  return text;
}

std::string focus_title(const Overview& overview) {
  return overview.focus.steps == 0   ? "the run"
         : overview.focus.steps == 1 ? "the step"
                                     : "the steady steps";
}

std::string gaps_sentence(const GpuOverview& gpu) {
  if (gpu.focus.harmless_waits == 0) return {};
  return "The GPU keeps catching up with the host, so " +
         format_duration(gpu.focus.harmless_waits) +
         " of long gaps before work that was already launched count as launching too slowly.";
}

}  // namespace warpsight
