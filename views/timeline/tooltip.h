#pragma once

#include "views/timeline/timeline_state.h"

namespace warpsight {

// What there is to say of a point of the timeline, as plain text. It may be empty.
QString tooltip_at(const TimelineState& state, QPointF point);

}  // namespace warpsight
