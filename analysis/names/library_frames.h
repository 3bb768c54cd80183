#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/stacks.h"

namespace warpsight {

inline constexpr std::string_view kPythonItself = "Python";

// The package that a frame is in, "Python" for the interpreter and its standard library, or nothing
// for the user's own code. A guess, since profilers cut "site-packages/" from paths.
std::string_view library_of(const StackFrame& frame);

enum class FrameOwner : std::uint8_t {
  User,
  Framework,  // A library that runs the user's loop or model, such as Transformers or Lightning.
  Library,    // Any other, Python itself, generated code, or a frame with no file.
};

FrameOwner owner_of(const StackFrame& frame);

// Whether it is a line that the author of a model would know: the user's own, or a forward() in a
// library other than PyTorch. Generated code and the wrappers of decorators are neither.
bool is_model_code(const StackFrame& frame);

// Whether it is one of the two frames through which every call of an nn.Module passes.
bool is_module_dispatch(const StackFrame& frame);
// Whether it is the frame in which a DataLoader or its worker makes a batch.
bool fetches_batch(const StackFrame& frame);
// By call site: whether its stack has such a frame.
std::vector<bool> sites_that_fetch(const Stacks& stacks);
// Whether it is where Python waits for another thread: at a queue, an event, a future or a join.
bool waits_for_thread(const StackFrame& frame);
// Whether it only passes a call on: one of those, or one of the import system or of the recorder.
bool is_plumbing(const StackFrame& frame);

// Consecutive frames of a stack that are all the user's, or all of libraries.
struct FrameGroup {
  std::span<const std::string> frames;
  std::string summary;  // "6 frames in torch, Python". Empty for the user's.
};

std::vector<FrameGroup> group_frames(std::span<const std::string> frames);

// The frames of a stack that is written a frame a line.
std::vector<std::string> frames_in(std::string_view stack);
// For a cell: the user's own frames on one line, or all frames if none is the user's.
std::string stack_summary(std::string_view stack);

}  // namespace warpsight
