#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "app/engine/analysis_views.h"
#include "app/engine/open.h"

namespace warpsight::cli {

// A program that runs commands inside its own process, as Python does. It keeps its signals, loads
// the user's rules itself, and may have the inputs open already.
class Host {
 public:
  virtual ~Host() = default;

  virtual std::stop_token stop_token() const = 0;
  // In place of what --format says.
  virtual bool wants_html() const = 0;
  // In place of open_inputs().
  virtual Profile open(const std::vector<std::string>& inputs, Progress& progress,
                       const Scope& scope) = 0;
  // Null unless it keeps these very runs, and so can keep their database too.
  virtual RunQueries* queries_on(const std::vector<RunPtr>& runs) = 0;
};

}  // namespace warpsight::cli
