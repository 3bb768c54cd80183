// Finds out where this PyTorch keeps things, by watching ops whose arguments are known.

#include <algorithm>
#include <string_view>

#include "collector/inject/torch_abi.h"
#include "collector/system/find_symbol.h"

namespace warpsight::inject::torch {
namespace {

// The tensors of python/_warpsight.py, each as its rank and its sizes.
constexpr std::array<std::int64_t, 4> kSmallShape = {3, 3, 5, 7};
constexpr std::array<std::int64_t, 6> kDeepSizes = {2, 1, 3, 1, 2, 4};
constexpr std::uint16_t kDouble = 7;
constexpr std::uint16_t kLong = 4;
constexpr std::string_view kRangeName = "warpsight self-test";

struct Probe {
  Functions functions;
  std::uint64_t (*add_thread_callback)(Callback);
  void (*remove_callback)(std::uint64_t);
  void (*construct)(void* op, std::uint8_t scope);
  void (*destroy)(void* op);
  std::uint64_t (*current_thread)();
  std::optional<std::uint64_t> callback;

  Address small_tensor;
  Address deep_tensor;
  std::optional<OpLayout> op;
  InputLayout input;

  int open_ops;
  bool ends_come_last;
  bool saw_range;
  bool range_fits;
  bool saw_tensor;
  bool saw_list;
  bool saw_scalars;
};

Probe probe;

bool find_functions(void* library) {
  find_symbol(library, "_ZNK2at14RecordFunction7isAsyncEv", probe.functions.is_async);
  return find_symbol(library, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE",
                     probe.functions.add_global_callback) &&
         find_symbol(library, "_ZNK2at14RecordFunction4nameEv", probe.functions.name) &&
         find_symbol(library, "_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE",
                     probe.add_thread_callback) &&
         find_symbol(library, "_ZN2at14removeCallbackEm", probe.remove_callback);
}

// Makes two ops that differ only in their scope, in memory where what is not set shows. An op has
// two members that begin as -1: the sequence number, and a debug handle near its end.
std::optional<OpLayout> find_op_layout(void* library) {
  if (!find_symbol(library, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE", probe.construct) ||
      !find_symbol(library, "_ZN2at14RecordFunctionD1Ev", probe.destroy) ||
      !find_symbol(library, "_ZN2at14RecordFunction15currentThreadIdEv", probe.current_thread))
    return std::nullopt;
  using Bytes = std::array<std::uint8_t, 4096>;
  alignas(64) Bytes memory;
  const auto made_with = [&memory](std::uint8_t scope) {
    memory.fill(0xA5);
    probe.construct(memory.data(), scope);
    const Bytes copy = memory;
    probe.destroy(memory.data());
    return copy;
  };
  const Bytes user = made_with(kUserScope);
  const Bytes backward = made_with(kBackwardScope);

  std::size_t scope = 0;
  std::array<std::size_t, 2> minus_ones{};
  std::size_t found = 0;
  for (std::size_t at = 8; at < user.size(); at += 8) {
    if (scope == 0 && user[at] == kUserScope && backward[at] == kBackwardScope) scope = at;
    // Padding before the scope may hold anything.
    if (scope != 0 && read_at<std::int64_t>(reinterpret_cast<Address>(&user[at])) == -1) {
      minus_ones[std::min<std::size_t>(found++, 1)] = at;
    }
  }
  if (found < 2 || minus_ones[1] < minus_ones[0] + 48) return std::nullopt;
  return OpLayout{.thread = scope - 8,
                  .scope = scope,
                  .sequence = minus_ones[0],
                  .inputs = minus_ones[0] + 8,
                  .forward_thread = minus_ones[1] - 24};
}

bool find_tensor_layout(void* library) {
  const SafeReader peek;
  const auto rank = peek.offset_of(kSmallShape, probe.small_tensor, 256);
  if (!rank) return false;
  // Sizes and strides, the offset in the storage and the number of elements lie between.
  const std::size_t scalar_type = *rank + 8 * (1 + 2 * kMostInlineSizes + 2);
  probe.input.rank = *rank;
  probe.input.scalar_type = scalar_type;
  probe.input.undefined_tensor =
      reinterpret_cast<Address>(dlsym(library, "_ZN3c1019UndefinedTensorImpl10_singletonE"));
  const Address deep_sizes = peek.at(probe.deep_tensor + *rank + 8).value_or(0);
  return probe.input.undefined_tensor != 0 &&
         peek.at(probe.deep_tensor + *rank) == kDeepSizes.size() &&
         peek.at<std::array<std::int64_t, kDeepSizes.size()>>(deep_sizes) == kDeepSizes &&
         peek.at<std::uint16_t>(probe.small_tensor + scalar_type) == kDouble &&
         peek.at<std::uint16_t>(probe.deep_tensor + scalar_type) == kLong;
}

void look_at_inputs(std::string_view name, Address op) {
  const SafeReader peek;
  const Address values = read_at(op + probe.op->inputs);
  const Address count = read_at(op + probe.op->inputs + 8);
  const Value first = peek.at<Value>(values).value_or(Value{});
  const Value second = peek.at<Value>(values + sizeof(Value)).value_or(Value{});
  InputLayout& input = probe.input;
  if (name == "aten::select" && count == 3) {  // (deep, 4, 1)
    probe.saw_tensor = first.payload == probe.deep_tensor && second.payload == 4;
    input.tensor_tag = first.tag;
    input.scalar_tags[0] = second.tag;
  } else if (name == "aten::result_type" && count == 2) {  // (1.5, True)
    probe.saw_scalars = peek.at<double>(values) == 1.5 && (second.payload & 0xFF) == 1;
    input.scalar_tags[1] = first.tag;
    input.scalar_tags[2] = second.tag;
  } else if (name == "aten::broadcast_tensors" && count == 1) {  // ([small, small])
    const Address begin = peek.at(first.payload + kListBegin).value_or(0);
    probe.saw_list = peek.at(first.payload + kListEnd) == begin + 2 * sizeof(Value) &&
                     peek.at(begin) == probe.small_tensor;
    input.list_tag = first.tag;
    input.tensor_list_type = peek.at(first.payload + kListType).value_or(0);
  }
}

NoContext on_start(Address op) {
  ++probe.open_ops;
  const std::string_view name = probe.functions.name(op);
  if (name == kRangeName) probe.saw_range = true;
  if (!probe.op) return {};
  if (name == kRangeName) {
    probe.range_fits = read_at<std::uint8_t>(op + probe.op->scope) == kUserScope &&
                       read_at<std::int64_t>(op + probe.op->sequence) == -1 &&
                       read_at(op + probe.op->thread) == probe.current_thread() &&
                       read_at(op + probe.op->forward_thread) == 0;
  }
  look_at_inputs(name, op);
  return {};
}

void on_end(Address /*op*/, void* /*context*/) {
  if (--probe.open_ops < 0) probe.ends_come_last = false;
}

}  // namespace

void begin_probe(Address small_tensor, Address deep_tensor) {
  probe = {.small_tensor = small_tensor, .deep_tensor = deep_tensor, .ends_come_last = true};
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr || !find_functions(library)) return;
  probe.op = find_op_layout(library);
  if (!find_tensor_layout(library)) probe.input.rank = 0;
  probe.callback =
      probe.add_thread_callback({.start = on_start, .end = on_end, .needs_inputs = true});
}

Abi end_probe() {
  Abi abi;
  if (!probe.callback) return abi;
  probe.remove_callback(*probe.callback);
  probe.callback.reset();
  if (!probe.saw_range || !probe.ends_come_last || probe.open_ops != 0) return abi;
  abi.functions = probe.functions;
  if (!probe.range_fits) return abi;
  abi.op = probe.op;
  if (probe.input.rank != 0 && probe.saw_tensor && probe.saw_list && probe.saw_scalars)
    abi.input = probe.input;
  return abi;
}

}  // namespace warpsight::inject::torch
