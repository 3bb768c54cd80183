#pragma once

#include <QScrollArea>
#include <span>

#include "views/timeline/scene.h"

class QVBoxLayout;

namespace warpsight {

struct Gap;

// The side panel: the selected event, gap or printed row, or with none of them, the run.
class DetailsPanel : public QScrollArea {
  Q_OBJECT

 public:
  DetailsPanel();

  void show_run(const AnalysedRun& analysed);
  void show_event(const Scene& scene, EventId event);
  void show_gap(const Scene& scene, const Gap& gap);
  void show_row(const OpRow& row);

 signals:
  void event_chosen(warpsight::EventId event);

 private:
  void begin(std::string_view title, std::string_view subtitle, std::string_view full_name = {});
  void add_section(const QString& title);
  void add_facts(std::span<const Attribute> facts);
  void add_events(const Scene& scene, const QString& title, std::span<const EventId> events,
                  bool as_chain);
  void add_spread(const Scene& scene, EventId event);

  QVBoxLayout* content_;
};

}  // namespace warpsight
