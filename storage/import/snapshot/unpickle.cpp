#include "storage/import/snapshot/unpickle.h"

#include <bit>

#include <fmt/core.h>

#include "base/memory.h"
#include "base/text.h"
#include "storage/import/core/importer.h"

namespace warpsight::pickle {
namespace {

using Is = Value::Is;

// Python's pickletools describes them.
enum Opcode : std::uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kDup = '2',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kPersId = 'P',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kDict = 'd',
  kAppends = 'e',
  kBinGet = 'h',
  kInst = 'i',
  kLongBinGet = 'j',
  kList = 'l',
  kObj = 'o',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj,
  kExt1,
  kExt2,
  kExt4,
  kTuple1,
  kTuple2,
  kTuple3,
  kNewTrue,
  kNewFalse,
  kLong1,
  kLong4,
  kShortBinUnicode,
  kBinUnicode8,
  kBinBytes8,
  kEmptySet,
  kAddItems,
  kFrozenSet,
  kNewObjEx,
  kStackGlobal,
  kMemoize,
  kFrame,
  kByteArray8,
  kNextBuffer,
  kReadOnlyBuffer,
};

constexpr std::pair<Opcode, std::string_view> kNotPlain[] = {
    {kPersId, "PERSID"}, {kBinPersId, "BINPERSID"},
    {kReduce, "REDUCE"}, {kBuild, "BUILD"},
    {kObj, "OBJ"},       {kNewObj, "NEWOBJ"},
    {kExt1, "EXT1"},     {kNewObjEx, "NEWOBJ_EX"},
    {kExt2, "EXT2"},     {kNextBuffer, "NEXT_BUFFER"},
    {kExt4, "EXT4"},     {kReadOnlyBuffer, "READONLY_BUFFER"}};

constexpr std::size_t kChunk = std::size_t{1} << 18;
// Python writes the items of a list or dict a thousand at a time, and a snapshot is 7 levels deep.
constexpr std::size_t kMostOnStack = std::size_t{1} << 18;
constexpr std::size_t kDeepestNesting = 100;
constexpr std::size_t kLongestText = std::size_t{1} << 26;

static_assert(std::endian::native == std::endian::little);

class Unpickler {
 public:
  Unpickler(Input& input, Store& store) : input_(input), store_(store) {}

  Value read() {
    try {
      do {
        push_known_values();
      } while (obey(take<std::uint8_t>()));
      return pop();
    } catch (const NotAProfile&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("its pickle cannot be read at byte {}: {}",
                              passed_ + static_cast<std::size_t>(next_ - buffer_.data()),
                              error.what()));
    }
  }

 private:
  // Three in four opcodes of a snapshot fetch a frame or a key from the memo. The state is in
  // locals here, so that it stays in registers.
  void push_known_values() {
    const char* next = next_;
    const char* const end = end_;
    Value* top = stack_.data() + size_;
    const Value* const full = stack_.data() + stack_.size();
    const Value* const memo = memo_.begin();
    const std::size_t known = memo_.size();
    while (end - next > 4 && top != full) {
      std::uint32_t index = 0;
      std::memcpy(&index, next + 1, sizeof index);
      if (*next == kLongBinGet && index < known) {
        *top++ = memo[index];
        next += 5;
      } else if (*next == kBinGet && (index & 0xFF) < known) {
        *top++ = memo[index & 0xFF];
        next += 2;
      } else {
        break;
      }
    }
    next_ = next;
    size_ = static_cast<std::size_t>(top - stack_.data());
  }

  // Says whether there is more.
  bool obey(std::uint8_t opcode) {
    // clang-format off
    switch (opcode) {
      case kStop: return false;
      case kProto: take<std::uint8_t>(); break;
      case kFrame: take<std::uint64_t>(); break;

      case kMark: open_mark(); break;
      case kPop: pop(); break;
      case kPopMark: close_mark(); break;
      case kDup: push(top()); break;
      case kMemoize: memo_.push_back(top()); break;
      case kBinPut: remember(take<std::uint8_t>()); break;
      case kLongBinPut: remember(take<std::uint32_t>()); break;
      case kBinGet: recall(take<std::uint8_t>()); break;
      case kLongBinGet: recall(take<std::uint32_t>()); break;

      case kBinFloat: take<double>(); [[fallthrough]];
      case kNone: push({}); break;
      case kNewTrue: push_integer(1); break;
      case kNewFalse: push_integer(0); break;
      case kBinInt: push_integer(take<std::int32_t>()); break;
      case kBinInt1: push_integer(take<std::uint8_t>()); break;
      case kBinInt2: push_integer(take<std::uint16_t>()); break;
      case kLong1: push_long(take_bytes(take<std::uint8_t>())); break;
      case kLong4: push_long(take_bytes(take<std::uint32_t>())); break;
      case kShortBinUnicode: case kShortBinBytes: case kShortBinString:
        push_text(take<std::uint8_t>()); break;
      case kBinUnicode: case kBinBytes: case kBinString: push_text(take<std::uint32_t>()); break;
      case kBinUnicode8: case kBinBytes8: case kByteArray8: push_text(take<std::uint64_t>()); break;

      case kEmptyList: case kEmptyTuple: case kEmptySet: push(store_.new_container(Is::List)); break;
      case kEmptyDict: push(store_.new_container(Is::Dict)); break;
      case kList: case kTuple: case kFrozenSet: push_new(Is::List, close_mark()); break;
      case kTuple1: case kTuple2: case kTuple3: push_new(Is::List, pop(opcode - kTuple1 + 1U)); break;
      case kDict: push_new(Is::Dict, close_mark()); break;
      case kAppend: add_to_list(pop(1)); break;
      case kAppends: case kAddItems: add_to_list(close_mark()); break;
      case kSetItem: add_to_dict(pop(2)); break;
      case kSetItems: add_to_dict(close_mark()); break;
      default: refuse(opcode);
    }
    // clang-format on
    return true;
  }

  [[noreturn]] void refuse(std::uint8_t opcode) {
    const auto refusal = [](const std::string& what) {
      return NotAProfile("it is a Python pickle that " + valid_utf8(what) +
                         ". A memory snapshot holds only plain values, and Warpsight runs nothing "
                         "from a pickle");
    };
    if (opcode == kGlobal || opcode == kInst || opcode == kStackGlobal) {
      const auto part = [&](std::size_t which) {
        return opcode == kStackGlobal
                   ? std::string(store_.text(stack_[size_ + which]).substr(0, kLongestName))
                   : take_line();
      };
      if (opcode == kStackGlobal) pop(2);
      const std::string module = part(0);
      throw refusal("asks for '" + module + "." + part(1) + "'");
    }
    for (const auto& [code, name] : kNotPlain) {
      if (code == opcode) throw refusal("makes an object with " + std::string(name));
    }
    throw Error(fmt::format("0x{:02x} is not an opcode of the protocols 2 to 5", opcode));
  }

  std::string take_line() {
    std::string line;
    for (char next = take<char>(); next != '\n' && line.size() < kLongestName; next = take<char>())
      line += next;
    return line;
  }

  template <class Number>
  Number take() {
    Number number{};
    std::memcpy(&number, take_bytes(sizeof number).data(), sizeof number);
    return number;
  }
  // Valid until the next call.
  std::string_view take_bytes(std::size_t count) {
    if (static_cast<std::size_t>(end_ - next_) < count) read_more(count);
    next_ += count;
    return {next_ - count, count};
  }
  [[gnu::noinline]] void read_more(std::size_t count) {
    if (count > kLongestText) throw Error("it has a text or a number of over 64 MiB");
    const auto kept = static_cast<std::size_t>(end_ - next_);
    const std::size_t before = passed_;
    passed_ += static_cast<std::size_t>(next_ - buffer_.data());
    std::memmove(buffer_.data(), next_, kept);
    buffer_.resize(std::max(buffer_.size(), count));
    next_ = end_ = buffer_.data();
    end_ += kept + input_.read(std::span(buffer_).subspan(kept));
    if (static_cast<std::size_t>(end_ - next_) < count) throw Error("it is cut off");
    // A byte can ask for a container, which takes 16.
    constexpr std::size_t kStretch = std::size_t{1} << 24;
    if (before / kStretch != passed_ / kStretch &&
        available_memory().value_or(SIZE_MAX) < 32 * kStretch)
      throw Error("there is not enough memory for the rest");
  }

  void push(Value value) {
    if (size_ == stack_.size()) grow_stack();
    stack_[size_++] = value;
  }
  [[gnu::noinline]] void grow_stack() {
    if (size_ == kMostOnStack) throw Error("it is nested too deeply, or has too long a tuple");
    stack_.resize(2 * size_);
  }
  void push_integer(std::int64_t value) { push({Is::Integer, static_cast<std::uint64_t>(value)}); }
  void push_text(std::size_t size) { push(store_.new_text(take_bytes(size))); }
  void push_long(std::string_view bytes) {
    if (bytes.size() > sizeof(std::int64_t)) return push({});
    std::int64_t value = bytes.empty() || is_ascii(bytes.back()) ? 0 : -1;
    for (std::size_t i = bytes.size(); i-- > 0;)
      value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    const Value made(Is::Integer, static_cast<std::uint64_t>(value));
    push(made.integer() == value ? made : Value());
  }
  void push_new(Is is, std::span<const Value> items) {
    const Value made = store_.new_container(is);
    is == Is::List ? store_.append(made, items) : store_.set_items(made, items);
    push(made);
  }
  void add_to_list(std::span<const Value> items) { store_.append(top(), items); }
  void add_to_dict(std::span<const Value> pairs) { store_.set_items(top(), pairs); }

  // Valid until the next push.
  std::span<const Value> pop(std::size_t count) {
    if (size_ < floor_ + count) throw Error("it takes a value that is not there");
    size_ -= count;
    return {stack_.data() + size_, count};
  }
  Value pop() { return pop(1)[0]; }
  Value top() {
    const Value value = pop();
    ++size_;
    return value;
  }
  void open_mark() {
    if (marks_.size() == kDeepestNesting)
      throw Error(fmt::format("it is nested more than {} levels deep", kDeepestNesting));
    marks_.push_back(std::exchange(floor_, size_));
  }
  std::span<const Value> close_mark() {
    if (marks_.empty()) throw Error("it ends a list that was never begun");
    const std::span<const Value> items = pop(size_ - floor_);
    floor_ = marks_.back();
    marks_.pop_back();
    return items;
  }

  // Python counts from 0, and Python 2 counted from 1.
  void remember(std::size_t index) {
    if (index > memo_.size() + 1) throw Error("it numbers its values out of order");
    while (memo_.size() <= index) memo_.push_back({});
    memo_[index] = top();
  }
  void recall(std::size_t index) {
    if (index >= memo_.size()) throw Error("it refers to a value that it has not given");
    push(memo_[index]);
  }

  static constexpr std::size_t kLongestName = 100;

  Input& input_;
  Store& store_;
  std::string buffer_ = std::string(kChunk, '\0');
  const char* next_ = buffer_.data();
  const char* end_ = next_;
  std::size_t passed_ = 0;  // Bytes before the buffer.
  std::vector<Value> stack_ = std::vector<Value>(256);
  std::size_t size_ = 0;
  std::size_t floor_ = 0;  // The innermost mark.
  std::vector<std::size_t> marks_;
  Column<std::size_t, Value> memo_;
};

}  // namespace

bool is_pickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

Value unpickle(Input& input, Store& store) {
  return Unpickler(input, store).read();
}

}  // namespace warpsight::pickle
