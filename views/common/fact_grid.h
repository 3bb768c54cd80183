#pragma once

#include <span>

#include "storage/model/summary.h"

class QLayout;

namespace warpsight {

// Names and values in two columns, a line each. The reason for an unknown value wraps.
QLayout* fact_grid(std::span<const Attribute> facts);

}  // namespace warpsight
