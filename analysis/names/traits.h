#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/text.h"

namespace warpsight {

// What the name of an event says of it, in the spellings of PyTorch, CUDA, HIP and NCCL. An
// analysis asks has_trait() and never spells a name itself. traits.cpp has the spellings, a line
// each.
enum class Trait : std::uint8_t {
  // Of ops and ranges.
  AtenOp,
  Embedding,
  OptimizerStep,
  AutogradNode,  // A node of the autograd graph, or the op that the engine puts around it.
  BackwardOp,    // Any op that may belong to a backward pass.
  TrainingLoop,  // A range that is open on the thread that calls backward().
  LoaderWithWorkers,
  EndsPass,  // Reads a result or runs a backward pass.
  GlooCollective,
  NcclRange,
  CollectiveRecord,  // Its arguments describe a collective.
  // Of API calls.
  DriverCall,
  GraphLaunch,
  CreatesStream,
  FreesMemory,
  OnlyWaitsForDevice,  // A sync, or the reading of a result. Ops can have it too.
  WaitsForXla,         // A Python frame or a range. XLA waits with no call of the driver.
  MayWaitForGpu,       // It may take long for no fault of its own.
  SyncsEvent,
  SyncsStream,
  SyncsDevice,  // Freeing memory does that too.
  MakesStreamWait,
  // Of copies.
  CopyToDevice,
  CopyToHost,
  // Of Python frames.
  ModuleFrame,
  LibraryFrame,  // Of Python's or PyTorch's own code.
};

bool has_trait(std::string_view name, Trait trait);

// "mm" for "aten::mm", as old tables print it. Any other name is returned as it is.
std::string_view without_aten(std::string_view name);

inline bool contains_any(std::string_view name, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [name](std::string_view mark) { return contains(name, mark); });
}

}  // namespace warpsight
