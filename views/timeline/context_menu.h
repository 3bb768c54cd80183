#pragma once

#include <QMenu>

#include "views/timeline/timeline_view.h"

namespace warpsight {

// What can be done with the mark, event, range and row at the pointer. It deletes itself.
class ContextMenu : public QMenu {
 public:
  // With no `point`, it is for the selection.
  ContextMenu(TimelineView& view, std::optional<QPointF> point);

 private:
  void add_event_actions(Pick pick);
  void add_actions_of_loaded_run(const Scene& scene, EventId event);
  void add_row_actions(std::size_t index);

  TimelineView& view_;
};

}  // namespace warpsight
