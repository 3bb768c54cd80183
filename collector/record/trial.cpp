#include "collector/record/trial.h"

#include "base/temporary_folder.h"
#include "base/text.h"
#include "collector/record/installation.h"

namespace warpsight::collector {
namespace {

// The first import of PyTorch from a network disk can take a minute.
constexpr std::chrono::seconds kPatience(180);

template <class Start>
Trial attempt(const Progress& progress, const Start& start) {
  std::string output;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  const Watcher watcher{.on_output = [&output](std::string_view text) { output += text; },
                        .wants_stop =
                            [&] {
                              return progress.stop_token().stop_requested() ||
                                             std::chrono::steady_clock::now() > deadline
                                         ? Stop::Kill
                                         : Stop::No;
                            }};
  Trial trial;
  try {
    const Ending ending = start(watcher, trial);
    const std::string_view lines = trim(output);
    trial.has_succeeded = ending.status == 0;
    trial.said = ending.signal.empty() ? valid_utf8(lines.substr(lines.rfind('\n') + 1))
                                       : "the trial died of " + ending.signal;
  } catch (const Error& error) {
    trial.said = error.what();
  }
  progress.check();
  return trial;
}

}  // namespace

std::string Trial::first_warning() const {
  if (!run) return {};
  for (const Diagnostic& diagnostic : run->diagnostics.all()) {
    if (severity_of(diagnostic.code) == Severity::Warning) return diagnostic.message;
  }
  return {};
}

Trial try_running(const std::vector<std::string>& words, const Progress& progress) {
  return attempt(progress, [&](const Watcher& watcher, Trial& /*trial*/) {
    return run_unrecorded({words}, watcher);
  });
}

Trial try_recording(const std::vector<std::string>& words, const Capture& capture,
                    Progress& progress) {
  return attempt(progress, [&](const Watcher& watcher, Trial& trial) {
    const TemporaryFolder folder;
    const Recording recording = record({words}, capture, "trial", folder.path() / "trial", watcher);
    trial.run = std::move(read_recording(recording.spool, progress)[0]);
    return recording.ending;
  });
}

Check check_gpu(const Progress& progress) {
  const Trial trial = try_running({probe_program(), "driver"}, progress);
  if (trial.has_succeeded) return {"gpu", "GPU", Check::Result::Ok, trial.said};
  return {"gpu", "GPU", Check::Result::Missing, trial.said,
          "Host activity is recorded without one. In a container, pass the GPU in, as with "
          "'docker run --gpus all'."};
}

}  // namespace warpsight::collector
