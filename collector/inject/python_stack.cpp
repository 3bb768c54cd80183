// PyTorch lets go of the GIL before it runs an op, and taking it back could deadlock. But a
// thread's own frames cannot change while it is here, so they can be read without it, as
// faulthandler does.

#include "collector/inject/python_stack.h"

#include <algorithm>
#include <cstdio>
#include <span>

#include "collector/inject/name_key.h"
#include "collector/inject/python_api.h"
#include "collector/inject/python_layout.h"
#include "collector/inject/session.h"
#include "collector/inject/text_buffer.h"
#include "collector/inject/torch_modules.h"

namespace warpsight::inject {

constinit std::atomic<bool> wants_frames = false;

namespace {

using python::api;
using python::layout;
using python::untagged;

constexpr std::size_t kMostFrames = 64;
constexpr std::size_t kMostRoots = 16;
constexpr std::size_t kStackText = 8000;

Address caller_of(Address frame) {
  return read_at(frame + layout.frames->caller);
}

// It may be 0, or something other than a code object.
Address code_of(Address frame) {
  return untagged(read_at(frame + layout.frames->code));
}

bool is_code(Address object) {
  return object != 0 && read_at(object + layout.frames->type) == layout.frames->code_type;
}

int position_in(Address frame, Address code) {
  const Address place = frame + layout.frames->position;
  const Address word = layout.frames->bytecode != 0 ? read_at(place) : read_at<unsigned>(place);
  return static_cast<int>(layout.frames->position_in(code, word));
}

Address argument_of(Address frame, std::size_t index) {
  const Address reference = read_at(frame + layout.arguments->first + index * sizeof(Address));
  // From Python 3.14, a small integer may stand in place of a reference.
  return (reference & 3) == 3 ? 0 : untagged(reference);
}

// From the innermost frame outwards, gives `on_frame` the code and position of each frame that is
// wanted, and `on_module` each module that is being called, and the frame of that call.
template <class OnFrame, class OnModule>
void visit_stack(Address frame, bool with_frames, const OnFrame& on_frame,
                 const OnModule& on_module) {
  const Address module_call = torch::module_call.load(std::memory_order_acquire);
  std::size_t frames_left = with_frames ? kMostFrames : 0;
  // Copies stay in registers.
  const std::size_t caller = layout.frames->caller;
  const std::size_t code_in_frame = layout.frames->code;
  for (; frame != 0 && (frames_left | module_call) != 0; frame = read_at(frame + caller)) {
    const Address code = untagged(read_at(frame + code_in_frame));
    if (frames_left > 0 && is_code(code)) {
      on_frame(code, position_in(frame, code));
      --frames_left;
    }
    if (code != module_call || code == 0) continue;
    if (const Address module = argument_of(frame, 0)) on_module(module, frame);
  }
}

NameKey key_of_stack(Address innermost, bool with_frames) {
  NameKey key(NameKey::kStack);
  visit_stack(
      innermost, with_frames,
      [&](Address code, int position) {
        key.add(code + (static_cast<Address>(position) << 48));
        // The name and the file tell a code object from an earlier one at the same address.
        key.add(read_at(code + layout.frames->name) * 31 + read_at(code + layout.frames->file));
      },
      [&](Address module, Address /*frame*/) {
        const torch::KnownModule* known = torch::find_module(module);
        key.add(known != nullptr ? known->serial.load(std::memory_order_relaxed)
                                 : torch::hash_of_class(module));
      });
  return key;
}

// Most modules run several ops in a call, and only the first need look beyond that call.
const NameKey* key_of_modules(Address frame, ModuleCall& last) {
  const Address module_call = torch::module_call.load(std::memory_order_acquire);
  if (module_call == 0) return nullptr;
  while (frame != 0 && code_of(frame) != module_call) frame = caller_of(frame);
  const Address module = frame == 0 ? 0 : argument_of(frame, 0);
  if (module == 0) return nullptr;
  const torch::KnownModule* known = torch::find_module(module);
  const std::uint64_t serial = known == nullptr ? 0 : known->serial.load(std::memory_order_relaxed);
  if (serial == 0 || serial != last.serial || frame != last.frame)
    last = {frame, serial, key_of_stack(frame, false)};
  return &last.stack;
}

// The root may not be called itself, as in model.forward(x) or self.model.encoder(x). It is then an
// argument of some function further out.
[[gnu::noinline]] void find_missing_paths(Address innermost) {
  Address outermost_call = 0;
  bool is_any_missing = false;
  visit_stack(
      innermost, false, [](Address /*code*/, int /*position*/) {},
      [&](Address module, Address frame) {
        outermost_call = frame;
        is_any_missing |= torch::find_module(module) == nullptr;
      });
  if (!is_any_missing) return;
  std::array<Address, kMostRoots> roots{};
  std::size_t count = 0;
  for (Address frame = outermost_call; frame != 0; frame = caller_of(frame)) {
    const Address code = code_of(frame);
    const int arguments = is_code(code) ? read_at<int>(code + layout.arguments->count) : 0;
    for (int i = 0; i < arguments && count < roots.size(); ++i) {
      const Address argument = argument_of(frame, static_cast<std::size_t>(i));
      if (torch::is_module(argument) && std::ranges::count(roots, argument) == 0)
        roots[count++] = argument;
    }
  }
  torch::find_paths({roots.data(), count});
}

template <std::size_t Capacity>
void add_text(TextBuffer<Capacity>& out, Address text) {
  const ssize_t length = api.length_of(text);
  for (ssize_t i = 0; i < length && out.room() > 0; ++i) {
    const std::uint32_t character = api.character_at(text, i);
    out.add_as_utf8(character == ';' ? ',' : character);
  }
}

const char* short_path(const char* path) {
  for (const std::string_view packages : {"/site-packages/", "/dist-packages/"}) {
    if (const char* found = strstr(path, packages.data())) return found + packages.size();
  }
  const char* folder = python::working_folder();
  const std::size_t length = strlen(folder);
  const bool is_below = strncmp(path, folder, length) == 0 && path[length] == '/';
  return is_below && length > 0 ? path + length + 1 : path;
}

// As PyTorch writes them: "train.py(12): main;train.py(40): <module>;". Out of line, so that only
// a new stack needs the room.
[[gnu::noinline]] spool::NameId add_stack(Stream& stream, Address innermost, bool with_frames) {
  const NameKey key = key_of_stack(innermost, with_frames);
  if (const spool::NameId seen = stream.find_name(key)) return seen;
  TextBuffer<kStackText> text;
  std::array<char, 800> line;
  const auto add_line = [&](int size) {
    if (static_cast<std::size_t>(size) <= std::min(text.room(), line.size() - 1))
      text.add(line.data());
  };
  torch::ModuleFrame last_module;
  visit_stack(
      innermost, with_frames,
      [&](Address code, int position) {
        TextBuffer<500> file;
        add_text(file, read_at(code + layout.frames->file));
        if (python::is_hidden_frame(file.view())) return;
        TextBuffer<200> name;
        add_text(name, read_at(code + layout.frames->name));
        add_line(snprintf(line.data(), line.size(), "%s(%d): %s;", short_path(file.c_str()),
                          api.line_at(code, position), name.c_str()));
      },
      [&](Address module, Address /*frame*/) {
        // A wrapper has the frame of what it wraps.
        const torch::ModuleFrame frame = torch::module_frame(module);
        if (frame.view() == last_module.view()) return;
        last_module = frame;
        add_line(snprintf(line.data(), line.size(), "%s;", frame.c_str()));
      });
  return stream.add_name(key, text.view());
}

}  // namespace

spool::NameId python_stack(Stream& stream, const PythonPlace& place) {
  if (place.frame == 0) return 0;
  spool::NameId seen = 0;
  const bool with_frames = wants_frames.load(std::memory_order_relaxed);
  if (with_frames) {
    seen = stream.find_name(key_of_stack(place.frame, true));
  } else {
    const NameKey* key = key_of_modules(place.frame, stream.thread.last_module_call);
    if (key == nullptr) return 0;
    seen = stream.find_name(*key);
  }
  if (seen != 0) return seen;
  find_missing_paths(place.frame);
  stream.thread.last_module_call = {};
  return add_stack(stream, place.frame, with_frames);
}

spool::NameId python_stack_without_gil(Stream& stream) {
  const PythonPlace place = python_place();
  if (place.frame == 0) return 0;
  const spool::NameId seen = stream.find_name(key_of_stack(place.frame, true));
  return seen != 0 ? seen : add_stack(stream, place.frame, true);
}

spool::NameId python_stack(Stream& stream) {
  return python_stack(stream, python_place());
}

// Says whether this Python is known.
WARPSIGHT_EXPORT int warpsight_start_python_stacks() {
  wants_frames = layout.frames.has_value();
  return wants_frames ? 1 : 0;
}

}  // namespace warpsight::inject
