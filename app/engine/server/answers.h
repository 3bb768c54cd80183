#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "app/engine/remote/link.h"
#include "base/progress.h"
#include "collector/record/recorder.h"

namespace warpsight::remote {

struct RunsQuestion;

// The Warpsight at the other end.
struct Asker {
  Link link;
  Progress progress;  // Cancelled when it has gone.
  std::atomic<collector::Stop> stop = collector::Stop::No;
};

// Each gives the last message, and may send others before it.
Link::Message answer_runs(const RunsQuestion& question, Asker& asker);
Link::Message answer_list(const std::string& path);
Link::Message answer_record(const Link::Message& question, Asker& asker);

}  // namespace warpsight::remote
