// Records PyTorch's ops, autograd nodes and record_function ranges. These callbacks run twice for
// every op, so they are most of what a recording costs.

#include "collector/inject/torch_ops.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "collector/inject/cupti_capture.h"
#include "collector/inject/graph_capture.h"
#include "collector/inject/op_switch.h"
#include "collector/inject/python_stack.h"
#include "collector/inject/session.h"
#include "collector/inject/torch_abi.h"

namespace warpsight::inject::torch {
namespace {

using Is = spool::Input::Is;

// As in torch.profiler, longer lists are not spelled out.
constexpr std::size_t kLongestList = 30;
constexpr std::size_t kMostSizes = 16;
constexpr std::size_t kMostForOneInput = spool::kWord * (1 + kLongestList * (1 + kMostSizes));
constexpr std::size_t kMostForInputs = 4 * kMostForOneInput;

Abi abi;

std::span<const Value> values_at(Address first, std::size_t count) {
  return {static_cast<const Value*>(pointer_to(first)), count};
}

bool is_scalar(const Value& value) {
  const auto& tags = abi.input->scalar_tags;
  return std::find(tags.begin(), tags.end(), value.tag) != tags.end();
}

// A nested or symbolic tensor keeps its sizes elsewhere, and leaves zeros in their usual place.
bool has_sizes_elsewhere(Address tensor, Address sizes) {
  return read_at(sizes) == 0 &&
         (read_at<std::uint8_t>(tensor + abi.input->scalar_type + kSizePolicy) & kCustomSizes) != 0;
}

void add_tensor(Stream::Record& record, const Value& value) {
  const InputLayout& layout = *abi.input;
  const Address tensor = value.payload;
  const bool is_tensor = value.tag == layout.tensor_tag && tensor != layout.undefined_tensor;
  const std::size_t rank = is_tensor ? read_at(tensor + layout.rank) : 0;
  if (!is_tensor || rank > kMostSizes) return record.add(spool::Input{Is::Other});
  Address sizes = tensor + layout.rank + 8;
  if (rank > kMostInlineSizes) sizes = read_at(sizes);
  if (rank > 0 && has_sizes_elsewhere(tensor, sizes)) return record.add(spool::Input{Is::Other});
  record.add(spool::Input{Is::Tensor, read_at<std::uint16_t>(tensor + layout.scalar_type),
                          static_cast<std::uint32_t>(rank)});
  for (std::size_t i = 0; i < rank; ++i) record.add(read_at<std::int64_t>(sizes + 8 * i));
}

// Integers and bools decide what an op costs: a stride, an axis, whether a mask is causal. False if
// `values` are anything else.
bool add_settings(Stream::Record& record, std::span<const Value> values, bool is_list) {
  const auto are_all = [values](std::uint32_t tag) {
    return std::all_of(values.begin(), values.end(),
                       [tag](const Value& each) { return each.tag == tag; });
  };
  const bool are_integers = are_all(abi.input->scalar_tags[0]);
  if (!are_integers && !are_all(abi.input->scalar_tags[2])) return false;
  const Is is = are_integers ? (is_list ? Is::IntegerList : Is::Integer)
                             : (is_list ? Is::BoolList : Is::Bool);
  record.add(spool::Input{is, 0, static_cast<std::uint32_t>(values.size())});
  for (const Value& value : values)
    record.add(static_cast<std::int64_t>(are_integers ? value.payload : value.payload & 0xFF));
  return true;
}

// A view's offsets differ from call to call, and would give each call arguments of its own.
bool takes_offsets(std::string_view op) {
  return op.starts_with("aten::select") || op.starts_with("aten::slice") ||
         op.starts_with("aten::as_strided") || op.starts_with("aten::narrow");
}

void add_list(Stream::Record& record, Address list, bool with_settings) {
  const Address begin = read_at(list + kListBegin);
  const auto items = values_at(begin, (read_at(list + kListEnd) - begin) / sizeof(Value));
  const bool is_short = items.size() <= kLongestList;
  if (read_at(list + kListType) == abi.input->tensor_list_type) {
    const auto shown = items.first(is_short ? items.size() : 0);
    record.add(spool::Input{Is::TensorList, 0, static_cast<std::uint32_t>(shown.size())});
    for (const Value& item : shown) add_tensor(record, item);
  } else if (!with_settings || !is_short || !add_settings(record, items, true)) {
    const bool has_scalars = is_short && (items.empty() || is_scalar(items[0]));
    record.add(spool::Input{has_scalars ? Is::ScalarList : Is::Other});
  }
}

void add_inputs(Stream::Record& record, Address op) {
  const Address inputs = op + abi.op->inputs;
  const bool with_settings = !takes_offsets(abi.functions->name(op));
  for (const Value& value : values_at(read_at(inputs), read_at(inputs + 8))) {
    if (record.size() + kMostForOneInput > kMostForInputs) break;
    record.set_flag(spool::kHasInputs);
    if (value.tag == abi.input->list_tag) {
      add_list(record, value.payload, with_settings);
    } else if (is_scalar(value)) {
      if (!with_settings || !add_settings(record, {&value, 1}, false))
        record.add(spool::Input{Is::Scalar});
    } else {
      add_tensor(record, value);
    }
  }
}

void add_sequence(Stream::Record& record, Address op, bool is_node) {
  const auto number = read_at<std::int64_t>(op + abi.op->sequence);
  if (number < 0) return;
  record.add(sequence_of(number, read_at<std::uint32_t>(op + abi.op->thread),
                         read_at<std::uint32_t>(op + abi.op->forward_thread), is_node),
             spool::kHasSequence);
}

// Returns the place whose stack the op is to have. It needs none if no Python has run since the op
// around it began, for it then has that op's modules.
PythonPlace push_op(Stream::ThreadState& thread, Address op) {
  const PythonPlace outer =
      thread.op_count > 0 ? thread.ops[thread.op_count - 1].place : PythonPlace();
  const PythonPlace place = python_place(outer);
  if (thread.op_count < thread.ops.size()) thread.ops[thread.op_count++] = {op, place};
  return place != outer || wants_frames.load(std::memory_order_relaxed) ? place : PythonPlace();
}

void pop_op(Stream::ThreadState& thread, Address op) {
  for (std::size_t i = thread.op_count; i-- > 0;) {
    if (thread.ops[i].key != op) continue;
    thread.op_count = i;
    return;
  }
}

// `op` is 0 for one that PyTorch did not announce.
[[gnu::cold]] void begin_captured_op(Stream& stream, spool::NameId name, Address key, Address op,
                                     std::uint8_t scope, bool with_inputs) {
  const spool::Stack stack{python_stack(stream)};
  Stream::Record record(stream, kMostForInputs);
  record.add(spool::InCapture{current_capture(), key});
  if (op != 0 && abi.op) add_sequence(record, op, scope == kBackwardScope);
  if (stack.frames != 0) record.add(stack, spool::kHasStack);
  if (with_inputs) add_inputs(record, op);
  record.commit(scope == kUserScope ? spool::Type::CapturedRange : spool::Type::CapturedOp, name);
}

template <bool WithInputs>
NoContext on_start(Address op) {
  const spool::Gate::State gate = control->gate.state();
  let_cupti_follow(gate);
  if (!gate.is_open() && !are_ops_needed()) {
    disable_until_gate_opens();
    return {};
  }
  Stream* stream = this_threads_stream();
  if (stream == nullptr) return {};
  const spool::NameId name = stream->name(abi.functions->name(op));
  const std::uint8_t scope = abi.op ? read_at<std::uint8_t>(op + abi.op->scope) : 0;
  const PythonPlace place = scope == kUserScope ? python_place() : push_op(stream->thread, op);
  if (current_capture() != 0) begin_captured_op(*stream, name, op, op, scope, WithInputs);
  if (!gate.is_open()) return {};
  const spool::Stack stack{place.frame != 0 ? python_stack(*stream, place) : 0};

  Stream::Record record(
      *stream,
      WithInputs ? kMostForInputs : sizeof(spool::Edge) + sizeof(spool::Sequence) + sizeof stack);
  record.add(spool::Edge{});
  if (abi.op) add_sequence(record, op, scope == kBackwardScope);
  // Only ranges are ever asynchronous, and asking costs a call.
  if (scope == kUserScope && abi.functions->is_async != nullptr && abi.functions->is_async(op))
    record.set_flag(spool::kMayOutlastParent);
  if (stack.frames != 0) record.add(stack, spool::kHasStack);
  if constexpr (WithInputs) add_inputs(record, op);
  record.replace_first({now(), gate.key(op)});
  record.commit(scope == kUserScope ? spool::Type::UserRange : spool::Type::Op, name);
  return {};
}

void on_end(Address op, void* /*context*/) {
  end_op(op);
}

}  // namespace

bool wants_ops() {
  return control->gate.state().is_open() || are_ops_needed();
}

void begin_op(const char* text, Address key, bool is_range) {
  const spool::Gate::State gate = control->gate.state();
  Stream* stream = wants_ops() ? this_threads_stream() : nullptr;
  if (stream == nullptr) return;
  const spool::NameId name = stream->name(text);
  if (current_capture() != 0)
    begin_captured_op(*stream, name, key, 0, is_range ? kUserScope : 0, false);
  if (!gate.is_open()) return;
  const spool::Stack stack{python_stack(*stream)};
  Stream::Record record(*stream, sizeof(spool::Edge) + sizeof stack);
  record.add(spool::Edge{now(), gate.key(key)});
  if (stack.frames != 0) record.add(stack, spool::kHasStack);
  record.commit(is_range ? spool::Type::UserRange : spool::Type::Op, name);
}

void end_op(Address key) {
  const spool::Gate::State gate = control->gate.state();
  if (gate.is_open()) {
    const spool::Edge edge{now(), gate.key(key)};
    if (Stream* stream = this_threads_stream()) stream->write(spool::Type::End, 0, edge);
  }
  if (current_capture() != 0) end_captured_call(key);
  if (own_stream != nullptr) pop_op(own_stream->thread, key);
}

WARPSIGHT_EXPORT void warpsight_begin_torch_probe(Address small_tensor, Address deep_tensor) {
  begin_probe(small_tensor, deep_tensor);
}

WARPSIGHT_EXPORT int warpsight_is_attached_to_torch() {
  return abi.functions ? 1 : 0;
}

// Ends the probe, and records as much as this PyTorch allows. Says whether that is anything.
WARPSIGHT_EXPORT int warpsight_attach_to_torch() {
  const Abi found = end_probe();
  if (!join_session() || abi.functions) return 1;
  abi = found;
  if (!abi.functions) return 0;
  const bool with_inputs = control->wants_shapes && abi.input;
  if (!abi.op) {
    warn("This PyTorch is known only in part: ops have names and times, and ranges count as ops");
  } else if (control->wants_shapes && !abi.input) {
    warn("This PyTorch is known only in part, so input shapes are not recorded");
  }
  switch_with_gate(
      abi.functions->add_global_callback({.start = with_inputs ? on_start<true> : on_start<false>,
                                          .end = on_end,
                                          .needs_inputs = with_inputs}));
  return 1;
}

}  // namespace warpsight::inject::torch
