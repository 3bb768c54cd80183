#include "app/python/block_recorder.h"

#include <csignal>
#include <ctime>
#include <iostream>
#include <sstream>
#include <thread>

#include <fmt/chrono.h>
#include <sys/poll.h>
#include <unistd.h>

#include "analysis/run/notes.h"
#include "app/engine/git.h"
#include "app/engine/record.h"
#include "app/engine/save.h"
#include "app/engine/save_spool.h"
#include "base/environment.h"
#include "base/text.h"
#include "collector/record/on_demand.h"
#include "collector/spool/records.h"

namespace warpsight::python {
namespace {

namespace fs = std::filesystem;

struct Order {
  std::string word;
  std::string text;
};

void tell(std::string_view word, std::string_view text = {}) {
  std::cout << word << '\0' << text << '\0' << std::flush;
}

// The program writes each order at once.
std::optional<Order> next_order(int patience_ms) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&input, 1, patience_ms) <= 0) return std::nullopt;
  Order order;
  for (std::string* field : {&order.word, &order.text}) {
    char next = 1;
    while (read(STDIN_FILENO, &next, 1) == 1 && next != '\0') field->push_back(next);
    if (next == '\0') continue;
    // It is gone, which the recorder is about to see.
    std::this_thread::sleep_for(std::chrono::milliseconds(patience_ms));
    return std::nullopt;
  }
  return order;
}

std::optional<collector::Block> ended_block() {
  const std::optional<Order> order = next_order(0);
  if (!order) return std::nullopt;
  collector::Block block;
  std::istringstream text(order->text);
  if (order->word != "end" || !(text >> block.time.begin >> block.time.end))
    throw Error("the block was dropped");
  std::getline(text >> std::ws, block.note);
  return block;
}

collector::Facts facts_of_block(const OutputName& name, const fs::path& output) {
  collector::Facts facts = name.stamp().facts();
  facts.emplace_back(spool::kLabelFact, output.stem().string());
  facts.emplace_back("recorded_at", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))));
  if (const std::optional<Commit> commit = commit_in({})) {
    facts.emplace_back(kCommitKey, commit->id);
    facts.emplace_back(kDirtyKey, std::int64_t{commit->is_dirty});
  }
  return facts;
}

void save_block(const collector::WaitingRecorder& recorder, const fs::path& output) {
  check_can_save(output);
  const OutputName name(output);
  Progress progress;
  Worth::Ending ending = Worth::Ending::Finished;
  const auto note_ending = [&ending] {
    std::optional<collector::Block> block = ended_block();
    // Only a block that an exception has left has a note.
    if (block && !block->note.empty())
      ending = contains(block->note, "KeyboardInterrupt") ? Worth::Ending::Interrupted
                                                          : Worth::Ending::Failed;
    return block;
  };
  const std::vector<fs::path> spools =
      collector::ask_for_capture({&recorder, 1},
                                 {.request = {.duration = kMaxTime},
                                  .output = name.expected(),
                                  .facts = facts_of_block(name, output),
                                  .on_notice = [](const std::string& text) { tell("note", text); },
                                  .ended_block = note_ending},
                                 progress);
  const ClaimedName claimed =
      name.claim({ending, [&] { return collector::count_events(spools[0]); }}, spools[0]);
  for (const SpilledRun& spilled : save_spools(spools, claimed.path, {}, progress).runs) {
    for (const Diagnostic& diagnostic : spilled.run.diagnostics.all())
      tell(severity_of(diagnostic.code) == Severity::Info ? "note" : "warning",
           describe_briefly(diagnostic));
  }
  // The program must not take the older file for this recording.
  if (claimed.spares_better_file && ending == Worth::Ending::Finished) throw Error(claimed.remark);
  if (!claimed.remark.empty()) tell("warning", claimed.remark);
  tell("saved", claimed.path.string());
}

void serve_blocks(const std::stop_token& stop, const collector::WaitingRecorder& recorder) {
  while (!stop.stop_requested()) {
    const std::optional<Order> order = next_order(100);
    // The end of a block that has failed already needs no answer.
    if (!order || order->word != "begin") continue;
    try {
      save_block(recorder, order->text);
    } catch (const std::exception& error) {
      tell("failed", error.what());
    }
  }
}

void follow_program(const std::vector<std::string>& words) {
  const collector::Program program{
      .words = {words.begin() + 2, words.end()},
      .running_pid = static_cast<int>(parse_integer(words[0]).value_or(-1))};
  const collector::Capture capture{.shapes = contains(words[1], "shapes"),
                                   .stacks = contains(words[1], "stacks"),
                                   .memory = contains(words[1], "memory"),
                                   .on_demand = true};
  collector::WaitingRecorder recorder{.program_pid = program.running_pid,
                                      .output = fs::temp_directory_path() / "python.warpsight"};
  std::jthread server;
  collector::Watcher watcher;
  watcher.on_ready = [&](const fs::path& folder) { recorder.folder = folder; };
  watcher.on_environment = [](const std::string& name, const std::string& value) {
    if (environment(name.c_str()) != value) tell("set", name + '=' + value);
  };
  watcher.on_start = [&](int /*pid*/) {
    tell("ready");
    server = std::jthread(serve_blocks, recorder);
  };
  collector::record(program, capture, "python", recorder.output, watcher);
}

}  // namespace

int record_blocks(const std::vector<std::string>& words) {
  // Ctrl+C, and a notebook's interrupt, are for the program's whole group.
  setsid();
  for (const int number : {SIGPIPE, SIGXFSZ, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  try {
    if (words.size() < 3) throw Error("only Python's warpsight.record() starts this");
    follow_program(words);
    return 0;
  } catch (const std::exception& error) {
    tell("failed", error.what());
    return 2;
  }
}

}  // namespace warpsight::python
