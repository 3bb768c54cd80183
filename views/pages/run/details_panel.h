#pragma once

#include <QScrollArea>
#include <span>

#include "views/timeline/scene.h"

class QVBoxLayout;

namespace warpsight {

struct Origin;
struct HostGap;
struct Overview;
class BackgroundTask;
class LazyLaunchIndex;
struct EventPeers;
struct Gap;
struct StretchFacts;

// The side panel: the selected event, gap or printed row, or with none of them, the run.
class DetailsPanel : public QScrollArea {
  Q_OBJECT

 public:
  DetailsPanel();

  void show_run(const AnalysedRun& analysed);
  // `zero` is the run's time at the ruler's zero.
  // `overview` is null until it is ready.
  void show_event(const Scene& scene, EventId event, Nanos zero,
                  const Overview* overview = nullptr);
  // `main` is the thread that goes through the steps.
  void show_gap(const Scene& scene, const Gap& gap, std::optional<ThreadId> main,
                const Overview* overview = nullptr);
  void show_samples(const Scene& scene, const SampledCall& call, Nanos zero);
  void show_host_gap(const Scene& scene, const Overview& overview, const HostGap& gap);
  void show_row(const OpRow& row);
  // Lets go of the last run.
  void clear();

 signals:
  void event_chosen(warpsight::EventId event);
  void kernel_wanted(const std::string& name);

 private:
  void begin(std::string_view title, std::string_view subtitle, std::string_view full_name = {});
  void add_section(const QString& title);
  void add_facts(std::span<const Attribute> facts);
  // A line with a name that leads to `event` at the left, and figures at the right.
  void add_link(std::string_view name, int width, int indent, std::string_view figures,
                EventId event);
  // An event below the events around it, if there is one.
  void add_chain(const Scene& scene, const QString& title, EventId event);
  void add_events(const Scene& scene, const QString& title, std::span<const EventId> events,
                  bool as_chain);
  void add_wait(const Scene& scene, EventId work, const Overview* overview);
  void add_origin(const Origin& origin);
  void add_stack(const std::vector<std::string>& frames);
  void add_python(const StretchFacts& facts);
  void find_peers(const Scene& scene, EventId event);
  void add_launch(const EventPeers& peers);
  void add_spread(const std::shared_ptr<const EventPeers>& peers, QRgb colour);

  QVBoxLayout* sections_;
  QVBoxLayout* content_;  // Where the next part goes: at the end, or in a place that was kept.
  QVBoxLayout* launch_place_ = nullptr;
  QVBoxLayout* spread_place_ = nullptr;
  BackgroundTask* task_;
  std::shared_ptr<LazyLaunchIndex> launches_;  // Of the run of the last kernel.
};

}  // namespace warpsight
