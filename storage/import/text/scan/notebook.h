#pragma once

#include <string_view>

#include "storage/import/text/scan/line_splitter.h"

namespace warpsight::text {

bool is_notebook(std::string_view head);

// Gives `sink` the lines that a Jupyter notebook shows: its outputs and its Markdown cells.
// False if the JSON breaks off; the lines before that point are still given.
bool split_notebook(std::string_view json, const LineSplitter::Sink& sink);

}  // namespace warpsight::text
