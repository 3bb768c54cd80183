#pragma once

#include "collector/record/doctor.h"
#include "collector/record/recorder.h"

namespace warpsight::collector {

// A short run of a program, made for a check. One that hangs is killed.
struct Trial {
  bool has_succeeded = false;
  std::string said;  // The program's last line, or how it failed.
  std::optional<Run> run;

  std::string first_warning() const;
};

Trial try_running(const std::vector<std::string>& words, const Progress& progress);
Trial try_recording(const std::vector<std::string>& words, const Capture& capture,
                    Progress& progress);

Check check_gpu(const Progress& progress);

}  // namespace warpsight::collector
