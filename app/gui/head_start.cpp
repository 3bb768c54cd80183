#include "app/gui/head_start.h"

#include <QFile>
#include <chrono>

namespace warpsight {

std::function<Profile(Progress&)> reader_of(const QStringList& paths) {
  std::vector<std::string> inputs;
  for (const QString& path : paths) inputs.push_back(QFile::encodeName(path).toStdString());
  return [inputs](Progress& progress) { return open_inputs(inputs, progress); };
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
