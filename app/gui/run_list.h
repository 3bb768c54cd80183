#pragma once

#include "views/tables/table_view.h"

namespace warpsight {

class Workspace;

// The open runs with their times. Choosing one makes it the current run.
class RunList : public TableView {
 public:
  explicit RunList(Workspace& workspace);

 private:
  void list_runs();
  void mark_current();

  Workspace& workspace_;
};

}  // namespace warpsight
