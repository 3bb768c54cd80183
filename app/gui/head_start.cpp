#include "app/gui/head_start.h"

#include <QFile>
#include <chrono>

#include "analysis/steps/marks.h"
#include "base/units.h"

namespace warpsight {
namespace {

RunPtr part_of(const Run& whole, const Scope& scope) {
  Run part = restrict_to(whole, scope);
  QStringList limits;
  if (scope.step) {
    const bool is_marked =
        whole.timeline && !marked_steps(*whole.timeline, scope.step_range).all.empty();
    limits << QString(is_marked ? "step %1" : "inferred step %1").arg(*scope.step);
  }
  if (scope.from) limits << QString::fromStdString("from " + format_duration(*scope.from));
  if (scope.to) limits << QString::fromStdString("to " + format_duration(*scope.to));
  part.label += " (" + limits.join(' ').toStdString() + ")";
  return std::make_shared<const Run>(std::move(part));
}

}  // namespace

Reader reader_of(const QStringList& paths, const Scope& scope) {
  std::vector<std::string> inputs;
  for (const QString& path : paths) inputs.push_back(QFile::encodeName(path).toStdString());
  const auto read = [inputs, scope](Progress& progress) {
    Profile profile = open_inputs(inputs, progress, scope);
    if (scope.is_whole_run()) return profile;
    for (RunPtr& run : profile.runs) run = part_of(*run, scope);
    return profile;
  };
  return {read, scope.is_whole_run()};
}

HeadStart::HeadStart(const std::function<Profile(Progress&)>& read)
    : result_(std::async(std::launch::async, [this, read] { return read(progress_); })) {}

Profile HeadStart::finish(Progress& shown) {
  const std::stop_callback on_cancel(shown.stop_token(), [this] { progress_.cancel(); });
  while (result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (const std::string stage = progress_.stage(); stage != shown.stage()) shown.begin(stage);
    shown.advance(progress_.fraction());
    result_.wait_for(std::chrono::milliseconds(20));
  }
  return result_.get();
}

}  // namespace warpsight
