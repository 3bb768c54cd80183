#pragma once

#include "app/gui/pages/page_controller.h"

namespace warpsight {

// A page that is `measured`, but shows the workspace's what-if question in its place while there
// is one. It takes `measured` over.
PageController* with_predictions(const PageContext& context, PageController* measured);

}  // namespace warpsight
