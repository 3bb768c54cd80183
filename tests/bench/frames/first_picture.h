#pragma once

#include <QString>

namespace warpsight::bench {

// Starts `warpsight table` and `warpsight-gui` on an input in turns, and prints a row of the table.
// Returns whether the targets are met.
bool time_first_picture(const QString& input, int rounds);

inline constexpr const char* kFirstPictureHeading =
    "| input | `table` | progress shows | first picture | ratio | 100 ms and 1.2× |\n"
    "|---|---:|---:|---:|---:|---|";

}  // namespace warpsight::bench
