#pragma once

#include <string>
#include <string_view>
#include <vector>

// The recorder behind Python's warpsight.record(). It is a child of the program, and a recording on
// demand of it, so it saves a block even if the program dies there.
//
// Both talk through its standard streams. A message is a word and a text, each followed by a NUL.
//   to the program:   set NAME=VALUE..., then ready; for a block, note and warning..., then saved
//                     FILE. In place of ready or saved may come failed CAUSE.
//   from the program: begin FILE, then end "FROM TO NOTE" with times on CLOCK_MONOTONIC, or drop.
namespace warpsight::python {

inline constexpr std::string_view kRecordBlocks = "--record-blocks";

// `words` are the program's pid, any of "shapes,stacks,memory", and its command line. Returns when
// the program has ended.
int record_blocks(const std::vector<std::string>& words);

}  // namespace warpsight::python
