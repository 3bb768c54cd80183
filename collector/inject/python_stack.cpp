// PyTorch lets go of the GIL before it runs an op, and taking it back could deadlock. But a
// thread's own frames cannot change while it is here, so they can be read without it, as
// faulthandler does. Their layout differs in every version of Python, and is learnt from two frames
// of known content.

#include "collector/inject/python_stack.h"

#include <cstdio>
#include <span>

#include "collector/inject/peek.h"
#include "collector/inject/session.h"
#include "collector/inject/text_buffer.h"
#include "collector/system/find_symbol.h"

namespace warpsight::inject {

constinit std::atomic<bool> python_stacks_are_on = false;

// What python/_warpsight.py says about the function that calls us, and about its caller.
struct KnownFrames {
  Address code;
  Address code_type;
  Address name;
  Address file;
  Address callers_code;
  Address callers_position;  // In bytes of bytecode.
  // From Python 3.11, a frame points into its code object, whose bytecode begins here. Before
  // that this is 0, and a frame counts in units of so many bytes.
  Address bytecode_offset;
  Address position_unit;
};

namespace {

constexpr std::size_t kMostFrames = 64;
constexpr std::size_t kStackText = 8000;
constexpr std::size_t kPointer = sizeof(Address);

struct Layout {
  // The innermost frame is in the thread's state, or in Python 3.11 and 3.12 one step further.
  std::size_t in_thread;
  std::optional<std::size_t> in_c_frame;
  // In a frame.
  std::size_t code;
  std::size_t caller;
  std::size_t position;
  // In a code object.
  std::size_t type;
  std::size_t name;
  std::size_t file;
};

struct Frame {
  Address code;
  int position;
};

Layout layout;
KnownFrames known;
spool::Path working_folder;
Address (*this_threads_state)();
int (*line_at)(Address code, int position);
ssize_t (*length_of)(Address text);
std::uint32_t (*character_at)(Address text, ssize_t index);

// Python 3.14 keeps flags in the low bits.
Address untagged(Address reference) {
  return reference & ~Address{3};
}

bool learn_frame(const SafeReader& peek, Address frame) {
  constexpr std::size_t kSearched = 12 * kPointer;
  for (layout.code = 0; layout.code < kSearched; layout.code += kPointer) {
    if (untagged(peek.at(frame + layout.code).value_or(0)) != known.code) continue;
    for (layout.caller = 0; layout.caller < kSearched; layout.caller += kPointer) {
      const Address caller = peek.at(frame + layout.caller).value_or(0);
      if (untagged(peek.at(caller + layout.code).value_or(0)) != known.callers_code) continue;
      const auto offset =
          known.bytecode_offset != 0
              ? peek.offset_of(known.callers_code + known.bytecode_offset + known.callers_position,
                               caller + layout.code, kSearched)
              : peek.offset_of(static_cast<int>(known.callers_position / known.position_unit),
                               caller + layout.code, kSearched);
      layout.position = layout.code + offset.value_or(0);
      return offset.has_value();
    }
  }
  return false;
}

bool learn_path_to_frame(const SafeReader& peek, Address thread) {
  for (layout.in_thread = 0; layout.in_thread < 24 * kPointer; layout.in_thread += kPointer) {
    const Address member = peek.at(thread + layout.in_thread).value_or(0);
    layout.in_c_frame.reset();
    if (learn_frame(peek, member)) return true;
    for (const std::size_t offset : {std::size_t{0}, kPointer}) {
      layout.in_c_frame = offset;
      if (learn_frame(peek, peek.at(member + offset).value_or(0))) return true;
    }
  }
  return false;
}

bool learn_code(const SafeReader& peek) {
  const auto type = peek.offset_of(known.code_type, known.code, 4 * kPointer);
  const auto name = peek.offset_of(known.name, known.code, 32 * kPointer);
  const auto file = peek.offset_of(known.file, known.code, 32 * kPointer);
  if (!type || !name || !file) return false;
  layout.type = *type;
  layout.name = *name;
  layout.file = *file;
  return true;
}

int position_in(Address frame, Address code) {
  if (known.bytecode_offset == 0)
    return read_at<int>(frame + layout.position) * static_cast<int>(known.position_unit);
  return static_cast<int>(read_at(frame + layout.position) - code - known.bytecode_offset);
}

template <std::size_t Capacity>
void add_text(TextBuffer<Capacity>& out, Address text) {
  const ssize_t length = length_of(text);
  for (ssize_t i = 0; i < length && out.room() > 0; ++i) {
    const std::uint32_t character = character_at(text, i);
    out.add_as_utf8(character == ';' ? ',' : character);
  }
}

const char* short_path(const char* path) {
  for (const std::string_view packages : {"/site-packages/", "/dist-packages/"}) {
    if (const char* found = strstr(path, packages.data())) return found + packages.size();
  }
  const std::size_t length = strlen(working_folder.data());
  const bool is_below = strncmp(path, working_folder.data(), length) == 0 && path[length] == '/';
  return is_below && length > 0 ? path + length + 1 : path;
}

// As PyTorch writes them: "train.py(12): main;train.py(40): <module>;". Out of line, so that only
// a new stack needs the room.
[[gnu::noinline]] spool::NameId add_stack(Stream& stream, std::string_view key,
                                          std::span<const Frame> frames) {
  TextBuffer<kStackText> text;
  for (const Frame& frame : frames) {
    TextBuffer<500> file;
    add_text(file, read_at(frame.code + layout.file));
    if (file.view() == "<shim>") continue;  // Python 3.12 has one wherever C calls Python.
    TextBuffer<200> name;
    add_text(name, read_at(frame.code + layout.name));
    std::array<char, 800> line;
    snprintf(line.data(), line.size(), "%s(%d): %s;", short_path(file.c_str()),
             line_at(frame.code, frame.position), name.c_str());
    if (strlen(line.data()) > text.room()) break;
    text.add(line.data());
  }
  return stream.add_name(key, text.view());
}

}  // namespace

spool::NameId read_python_stack(Stream& stream) {
  const Address thread = this_threads_state();
  if (thread == 0) return 0;
  Address frame = read_at(thread + layout.in_thread);
  if (layout.in_c_frame && frame != 0) frame = read_at(frame + *layout.in_c_frame);

  std::array<Frame, kMostFrames> frames;
  std::size_t count = 0;
  std::uint64_t hash = 0;
  for (; frame != 0 && count < kMostFrames; frame = read_at(frame + layout.caller)) {
    const Address code = untagged(read_at(frame + layout.code));
    if (code == 0 || read_at(code + layout.type) != known.code_type) continue;
    const int position = position_in(frame, code);
    frames[count++] = {code, position};
    // The name and the file tell a code object from an earlier one at the same address.
    const Address place = read_at(code + layout.name) * 31 + read_at(code + layout.file);
    for (const Address word : {code + (static_cast<Address>(position) << 48), place}) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15;
      hash ^= hash >> 29;
    }
  }
  if (count == 0) return 0;
  std::array<char, 1 + sizeof hash> bytes{};
  memcpy(bytes.data() + 1, &hash, sizeof hash);
  const std::string_view key(bytes.data(), bytes.size());
  const spool::NameId seen = stream.find_name(key);
  return seen != 0 ? seen : add_stack(stream, key, {frames.data(), count});
}

// Says whether stacks will be recorded.
WARPSIGHT_EXPORT int warpsight_start_python_stacks(const KnownFrames* frames) {
  if (!join_session() || python_stacks_are_on) return 0;
  known = *frames;
  if (getcwd(working_folder.data(), working_folder.size()) == nullptr) working_folder[0] = '\0';
  const SafeReader peek;
  python_stacks_are_on =
      find_symbol(RTLD_DEFAULT, "PyGILState_GetThisThreadState", this_threads_state) &&
      find_symbol(RTLD_DEFAULT, "PyCode_Addr2Line", line_at) &&
      find_symbol(RTLD_DEFAULT, "PyUnicode_GetLength", length_of) &&
      find_symbol(RTLD_DEFAULT, "PyUnicode_ReadChar", character_at) && learn_code(peek) &&
      learn_path_to_frame(peek, this_threads_state());
  return python_stacks_are_on ? 1 : 0;
}

// Before Python frees the frames of threads that are still running.
WARPSIGHT_EXPORT void warpsight_stop_python_stacks() {
  python_stacks_are_on = false;
}

}  // namespace warpsight::inject
