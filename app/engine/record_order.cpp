#include "app/engine/record_order.h"

#include <algorithm>
#include <chrono>

#include "app/engine/record_fields.h"
#include "app/engine/remote/connection.h"
#include "base/environment.h"

namespace warpsight {
namespace {

std::filesystem::path existing_folder(const std::string& typed) {
  std::filesystem::path folder = with_home(typed);
  std::error_code unknown;
  if (!folder.empty() && !std::filesystem::is_directory(folder, unknown))
    throw Error(folder.string() + ": there is no such folder");
  return folder;
}

RecordOutcome save_recorded(const Recorded& recording) {
  Progress uncancelled;
  const SavedSpool saved = save_spool(recording.spool, recording.output.path, {}, uncancelled);
  return {recording.ending, recording.output.path, saved.event_count(), remarks_on(saved)};
}

}  // namespace

std::string with_home(const std::string& path) {
  return path == "~" || path.starts_with("~/") ? environment("HOME") + path.substr(1) : path;
}

RecordRequest request_for(const RecordOrder& order) {
  RecordRequest request{.capture = order.capture};
  collector::Program& program = request.program;
  program.folder = existing_folder(order.folder);
  // A whole command, pasted in place of the program, means what it seems to.
  const std::string first = with_home(order.program);
  std::error_code unknown;
  program.words = std::filesystem::exists(program.folder / first, unknown) ? std::vector{first}
                                                                           : split_words(first);
  for (const std::string& word : split_words(order.arguments))
    program.words.push_back(with_home(word));
  program.environment = order.environment;
  const std::filesystem::path output = existing_folder(order.output_folder);
  request.output = std::filesystem::absolute(
      new_output_name(program.words, output.empty() ? program.folder : output));
  return request;
}

std::vector<std::string> remarks_on(const SavedSpool& saved) {
  std::vector<std::string> remarks;
  for (const SpilledRun& spilled : saved.runs) {
    for (const Diagnostic& diagnostic : spilled.run.diagnostics.all()) {
      const std::string remark = describe_briefly(diagnostic) + '.';
      if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
    }
  }
  return remarks;
}

RecordOutcome record_and_save(const RecordRequest& request, const RecordWatcher& watcher,
                              const Progress& progress) {
  using Clock = std::chrono::steady_clock;
  const auto notice = [&](const std::string& text) {
    watcher.on_output("warpsight: " + text + '\n');
  };
  std::optional<Clock::time_point> cancelled;
  const auto wants_stop = [&] {
    if (!progress.stop_token().stop_requested()) return watcher.wants_stop();
    if (!cancelled) cancelled = Clock::now();
    return Clock::now() - *cancelled > std::chrono::seconds(2) ? collector::Stop::Kill
                                                               : collector::Stop::Interrupt;
  };
  const Recorded recording =
      record_program(request, {watcher.on_output, watcher.on_counts, notice, wants_stop},
                     [&](const Recorded& steps) {
                       try {
                         watcher.on_steps(save_recorded(steps));
                       } catch (const std::exception& error) {
                         notice(error.what());
                       }
                     });
  watcher.on_saving();
  RecordOutcome outcome =
      recording.spool.empty() ? RecordOutcome{recording.ending} : save_recorded(recording);
  outcome.was_stopped = recording.was_stopped;
  return outcome;
}

RecordOutcome record_on_host(const std::string& host, const RecordOrder& order,
                             const RecordWatcher& watcher, Progress& progress) {
  using fields_of::Json;
  const auto outcome_in = [&host](const Json& json) {
    auto outcome = fields_of::read_as<RecordOutcome>(json);
    if (!outcome.input.empty()) outcome.input = host + ":" + outcome.input;
    return outcome;
  };
  remote::Connection connection(host, progress);
  collector::Stop told = collector::Stop::No;
  std::string file;
  const auto follow = [&](const Json& message) {
    if (message.contains("file")) file = message.at("file").get<std::string>();
    if (message.contains("output")) watcher.on_output(message.at("output").get<std::string>());
    if (message.contains("counts"))
      watcher.on_counts(fields_of::read_as<spool::LiveCounts>(message.at("counts")));
    if (message.contains("steps")) watcher.on_steps(outcome_in(message.at("steps")));
    if (message.contains("saving")) watcher.on_saving();
    if (const collector::Stop wanted = watcher.wants_stop(); wanted != told) {
      told = wanted;
      connection.tell({{"stop", wanted}});
    }
  };
  try {
    return outcome_in(
        connection.ask({{"record", fields_of::Writer::written(order)}}, follow).at("done"));
  } catch (const remote::ConnectionLost& error) {
    if (file.empty()) throw;
    throw Error(std::string(error.what()) +
                "\nThe host stops the program when it notices, and saves what was captured as " +
                host + ":" + file);
  }
}

}  // namespace warpsight
