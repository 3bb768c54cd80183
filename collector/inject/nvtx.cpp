// Warpsight's implementation of NVTX. Each library that includes NVTX's headers has its own table
// of functions, and asks us to fill it at its first call.

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "collector/inject/cupti_capture.h"
#include "collector/inject/graph_capture.h"
#include "collector/inject/nccl_payloads.h"
#include "collector/inject/peek.h"
#include "collector/inject/python_stack.h"
#include "collector/inject/range_steps.h"
#include "collector/inject/session.h"
#include "collector/inject/text_buffer.h"

// The headers of CUDA 12.0 lack NVTX's extensions.
struct nvtxExtModuleInfo_t;

namespace warpsight::inject {
namespace {

using spool::Type;
using Event = nvtxEventAttributes_t;

// PyTorch's keys are addresses, which are even. These are odd.
constexpr std::uint64_t kPushedKey = 1;
constexpr std::uint64_t kStartedKey = 3;

// A name that lasts as long as the process, in a list that only grows.
struct NvtxName {
  NvtxName* next;
  const char* name;
  const NvtxName* domain;  // Of a category.
  std::uint32_t number;    // The category's, or the domain's place in ThreadState::nvtx_depths.
};

std::atomic<NvtxName*> domains = nullptr;
std::atomic<NvtxName*> categories = nullptr;
std::atomic<std::uint32_t> domain_count = 0;
std::atomic<std::uint64_t> last_range = 0;

NvtxName* add_to(std::atomic<NvtxName*>& list, const char* name, const NvtxName* domain,
                 std::uint32_t number) {
  auto* added = static_cast<NvtxName*>(malloc(sizeof(NvtxName)));
  if (added == nullptr) return nullptr;
  *added = {list.load(), strdup(name), domain, number};
  while (!list.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

const NvtxName* domain_of(nvtxDomainHandle_t handle) {
  return reinterpret_cast<const NvtxName*>(handle);
}

// Calls `use` with the text in UTF-8.
template <class Use>
auto with_text(const char* text, const Use& use) {
  return use(text == nullptr ? "" : text);
}
template <class Use>
[[gnu::noinline]] auto with_text(const wchar_t* text, const Use& use) {
  TextBuffer<2000> narrow;
  for (; text != nullptr && *text != 0 && narrow.room() > 0; ++text)
    narrow.add_as_utf8(static_cast<std::uint32_t>(*text));
  return use(narrow.c_str());
}

spool::NameId message_of(Stream& stream, const Event& event) {
  switch (event.messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return stream.name(event.message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return with_text(event.message.unicode, [&](const char* text) { return stream.name(text); });
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return stream.name(reinterpret_cast<const char*>(event.message.registered));
    default:
      return 0;
  }
}

const NvtxName* find_category(const NvtxName* domain, std::uint32_t number) {
  const NvtxName* category = categories.load();
  while (category != nullptr && (category->domain != domain || category->number != number))
    category = category->next;
  return category;
}

spool::NameId category_of(Stream& stream, const NvtxName* domain, std::uint32_t number) {
  if (number == 0) return 0;
  if (const NvtxName* category = find_category(domain, number)) return stream.name(category->name);
  std::array<char, 12> digits;
  snprintf(digits.data(), digits.size(), "%u", number);
  return stream.name(digits.data());
}

spool::Attributes attributes_of(Stream& stream, const NvtxName* domain, const Event& event) {
  using spool::PayloadType;
  spool::Attributes all{domain == nullptr ? 0 : stream.name(domain->name),
                        category_of(stream, domain, event.category),
                        event.colorType == NVTX_COLOR_ARGB ? event.color : 0};
  const auto set = [&all](PayloadType type, auto value) {
    all.payload_type = type;
    all.payload = std::bit_cast<std::uint64_t>(value);
  };
  const auto& payload = event.payload;
  switch (event.payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
      set(PayloadType::Unsigned, payload.ullValue);
      break;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
      set(PayloadType::Unsigned, std::uint64_t{payload.uiValue});
      break;
    case NVTX_PAYLOAD_TYPE_INT64:
      set(PayloadType::Signed, payload.llValue);
      break;
    case NVTX_PAYLOAD_TYPE_INT32:
      set(PayloadType::Signed, std::int64_t{payload.iValue});
      break;
    case NVTX_PAYLOAD_TYPE_DOUBLE:
      set(PayloadType::Real, payload.dValue);
      break;
    case NVTX_PAYLOAD_TYPE_FLOAT:
      set(PayloadType::Real, double{payload.fValue});
      break;
    default:
      break;
  }
  return all;
}

bool is_nccl(const NvtxName* domain) {
  return domain != nullptr && domain->name != nullptr && strcmp(domain->name, "NCCL") == 0;
}

std::optional<spool::Collective> collective_of(const NvtxName* domain, const Event& event) {
  constexpr auto kStructuredPayloads = static_cast<std::int32_t>(0xDFBD0009);
  if (event.payloadType != kStructuredPayloads || event.reserved0 < 1 || !is_nccl(domain))
    return std::nullopt;
  return nccl::read_payload(read_at<nccl::Payload>(event.payload.ullValue));
}

void begin_captured(Stream& stream, std::uint64_t key, const Event& event,
                    const std::optional<spool::Collective>& collective) {
  const spool::NameId name = message_of(stream, event);
  const spool::Stack stack{python_stack(stream)};
  Stream::Record record(stream, sizeof(spool::InCapture) + sizeof stack + sizeof *collective);
  record.add(spool::InCapture{current_capture(), key});
  if (stack.frames != 0) record.add(stack, spool::kHasStack);
  if (collective) record.add(*collective, spool::kHasCollective);
  record.commit(Type::CapturedRange, name);
}

void begin(Type type, std::uint64_t key, const NvtxName* domain, const Event* given) {
  static constexpr Event kEmpty{};
  const Event& event = given != nullptr ? *given : kEmpty;
  const std::optional<spool::Collective> collective = collective_of(domain, event);
  const bool is_captured = type == Type::NvtxPush && current_capture() != 0;
  const spool::Gate::State gate = control->gate.state();
  let_cupti_follow(gate);
  Stream* stream = gate.is_open() || is_captured ? this_threads_stream() : nullptr;
  if (stream == nullptr) return;
  if (is_captured) begin_captured(*stream, key, event, collective);
  if (!gate.is_open()) return;
  const spool::NameId name = message_of(*stream, event);
  const spool::Attributes attributes = attributes_of(*stream, domain, event);
  const spool::Stack stack{python_stack(*stream)};

  Stream::Record record(
      *stream, sizeof(spool::Edge) + sizeof attributes + sizeof stack + sizeof *collective);
  record.add(spool::Edge{now(), gate.key(key)});
  if (attributes.domain != 0 || attributes.category != 0 || attributes.colour != 0 ||
      attributes.payload_type != spool::PayloadType::None)
    record.add(attributes, spool::kHasAttributes);
  if (stack.frames != 0) record.add(stack, spool::kHasStack);
  if (collective) record.add(*collective, spool::kHasCollective);
  record.commit(type, name);
}

void end(std::uint64_t key) {
  const spool::Gate::State gate = control->gate.state();
  if (!gate.is_open()) return;
  const spool::Edge edge{now(), gate.key(key)};
  if (Stream* stream = this_threads_stream()) stream->write(Type::End, 0, edge);
}

std::uint16_t& depth_in(Stream& stream, const NvtxName* domain) {
  return stream.thread.nvtx_depths[domain == nullptr ? 0 : domain->number];
}

std::uint64_t pushed_key(const Stream& stream, const NvtxName* domain, std::uint64_t depth) {
  const std::uint64_t place = domain == nullptr ? 0 : domain->number;
  return std::uint64_t{stream.thread.tid} << 24 | place << 18 | depth << 2 | kPushedKey;
}

// NVTX's functions. Those without a domain are made from these below.

void mark(nvtxDomainHandle_t domain, const Event* event) {
  begin(Type::NvtxMark, 0, domain_of(domain), event);
}

nvtxRangeId_t start_range(nvtxDomainHandle_t domain, const Event* event) {
  const std::uint64_t id = last_range.fetch_add(1, std::memory_order_relaxed) + 1;
  begin(Type::NvtxStart, id << 2 | kStartedKey, domain_of(domain), event);
  return id;
}

void end_range(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) {
  end(id << 2 | kStartedKey);
}

void look_for_steps(std::uint16_t depth, const Event& event) {
  const auto tell = [depth](const char* name) { range_pushed(depth, name); };
  if (event.messageType == NVTX_MESSAGE_TYPE_UNICODE) return with_text(event.message.unicode, tell);
  // A registered string is its text too.
  tell(event.messageType == NVTX_MESSAGE_UNKNOWN ? nullptr : event.message.ascii);
}

int push(nvtxDomainHandle_t handle, const Event* event) {
  Stream* stream = this_threads_stream();
  if (stream == nullptr) return NVTX_NO_PUSH_POP_TRACKING;
  const NvtxName* domain = domain_of(handle);
  const std::uint16_t depth = depth_in(*stream, domain)++;
  if (control->steps.is_wanted && domain == nullptr && event != nullptr)
    look_for_steps(depth, *event);
  begin(Type::NvtxPush, pushed_key(*stream, domain, depth), domain, event);
  return depth;
}

int pop(nvtxDomainHandle_t handle) {
  Stream* stream = this_threads_stream();
  const NvtxName* domain = domain_of(handle);
  if (stream == nullptr || depth_in(*stream, domain) == 0) return NVTX_NO_PUSH_POP_TRACKING;
  const std::uint16_t depth = --depth_in(*stream, domain);
  end(pushed_key(*stream, domain, depth));
  if (control->steps.is_wanted && domain == nullptr) range_popped(depth);
  if (current_capture() != 0) end_captured_call(pushed_key(*stream, domain, depth));
  return depth;
}

template <class Char>
nvtxDomainHandle_t create_domain(const Char* given) {
  return reinterpret_cast<nvtxDomainHandle_t>(with_text(given, [](const char* name) {
    for (NvtxName* domain = domains.load(); domain != nullptr; domain = domain->next) {
      if (domain->name != nullptr && strcmp(domain->name, name) == 0) return domain;
    }
    // Beyond the limit, domains share their stacks of pushed ranges.
    return add_to(domains, name, nullptr, 1 + domain_count++ % std::uint32_t{kMaxNvtxDomains - 1});
  }));
}

template <class Char>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const Char* text) {
  return reinterpret_cast<nvtxStringHandle_t>(with_text(text, strdup));
}

template <class Char>
void name_category(nvtxDomainHandle_t domain, std::uint32_t number, const Char* given) {
  with_text(given, [&](const char* name) {
    const NvtxName* old = find_category(domain_of(domain), number);
    if (old == nullptr || old->name == nullptr || strcmp(old->name, name) != 0)
      add_to(categories, name, domain_of(domain), number);
  });
}

template <class Char>
void name_thread(std::uint32_t tid, const Char* given) {
  Stream* stream = this_threads_stream();
  if (stream == nullptr) return;
  // NVTX's own example passes pthread_self(), which Nsight Systems accepts.
  if (tid == static_cast<std::uint32_t>(pthread_self())) tid = stream->thread.tid;
  with_text(given, [&](const char* name) {
    stream->write(Type::ThreadName, stream->name(name), spool::Thread{tid});
  });
}

template <auto Function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

template <auto Function, class Char>
auto with_message(const Char* text) {
  Event event{};
  if constexpr (std::is_same_v<Char, char>) {
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = text;
  } else {
    event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
    event.message.unicode = text;
  }
  return Function(nullptr, &event);
}

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned int id, Function* function) const {
    if (id < size_ && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned int size_ = 0;
};

void fill_core(const FunctionTable& table) {
  table.set(NVTX_CBID_CORE_MarkEx, &in_default_domain<mark, const Event*>);
  table.set(NVTX_CBID_CORE_MarkA, &with_message<mark, char>);
  table.set(NVTX_CBID_CORE_MarkW, &with_message<mark, wchar_t>);
  table.set(NVTX_CBID_CORE_RangeStartEx, &in_default_domain<start_range, const Event*>);
  table.set(NVTX_CBID_CORE_RangeStartA, &with_message<start_range, char>);
  table.set(NVTX_CBID_CORE_RangeStartW, &with_message<start_range, wchar_t>);
  table.set(NVTX_CBID_CORE_RangeEnd, &in_default_domain<end_range, nvtxRangeId_t>);
  table.set(NVTX_CBID_CORE_RangePushEx, &in_default_domain<push, const Event*>);
  table.set(NVTX_CBID_CORE_RangePushA, &with_message<push, char>);
  table.set(NVTX_CBID_CORE_RangePushW, &with_message<push, wchar_t>);
  table.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop>);
  table.set(NVTX_CBID_CORE_NameCategoryA,
            &in_default_domain<name_category<char>, std::uint32_t, const char*>);
  table.set(NVTX_CBID_CORE_NameCategoryW,
            &in_default_domain<name_category<wchar_t>, std::uint32_t, const wchar_t*>);
  table.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<char>);
  table.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<wchar_t>);
}

void fill_domains(const FunctionTable& table) {
  table.set(NVTX_CBID_CORE2_DomainMarkEx, &mark);
  table.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start_range);
  table.set(NVTX_CBID_CORE2_DomainRangeEnd, &end_range);
  table.set(NVTX_CBID_CORE2_DomainRangePushEx, &push);
  table.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
  table.set(NVTX_CBID_CORE2_DomainNameCategoryA, &name_category<char>);
  table.set(NVTX_CBID_CORE2_DomainNameCategoryW, &name_category<wchar_t>);
  table.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<char>);
  table.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<wchar_t>);
  table.set(NVTX_CBID_CORE2_DomainCreateA, &create_domain<char>);
  table.set(NVTX_CBID_CORE2_DomainCreateW, &create_domain<wchar_t>);
}

// The start of nvtxExtModuleInfo_t.
struct Extension {
  struct Segment {
    std::size_t id;
    std::size_t slot_count;
    std::intptr_t* slots;
  };
  std::uint16_t version, size, module, compatibility;
  std::size_t segment_count;
  const Segment* segments;
};

template <auto Function, class... Arguments>
auto without_payloads(Arguments... arguments, const nccl::Payload* /*payloads*/,
                      std::size_t /*count*/) {
  return Function(arguments...);
}

template <auto Function>
auto unnamed(nvtxDomainHandle_t domain) {
  return Function(domain, nullptr);
}

std::uint64_t register_schema(nvtxDomainHandle_t domain, const nccl::Schema* schema) {
  return schema != nullptr && is_nccl(domain_of(domain)) ? nccl::register_schema(*schema) : 0;
}

// NCCL describes a new communicator at the end of the range that makes it.
int pop_with_payloads(nvtxDomainHandle_t domain, const nccl::Payload* payloads, std::size_t count) {
  if (payloads != nullptr && count > 0 && is_nccl(domain_of(domain))) nccl::read_payload(*payloads);
  return pop(domain);
}

// Only NCCL's structured payloads are read, but these functions begin and end the same ranges as
// the others.
void fill_payloads(const Extension::Segment& segment, std::uint16_t compatibility) {
  const auto set = [&segment](std::size_t id, auto* function) {
    if (id < segment.slot_count) segment.slots[id] = reinterpret_cast<std::intptr_t>(function);
  };
  // Other major versions may lay out a schema in another way.
  if (compatibility >= 0x0103 && compatibility < 0x0200) set(0, &register_schema);
  set(2, &without_payloads<unnamed<mark>, nvtxDomainHandle_t>);
  set(3, &without_payloads<unnamed<push>, nvtxDomainHandle_t>);
  set(4, &pop_with_payloads);
  set(5, &without_payloads<unnamed<start_range>, nvtxDomainHandle_t>);
  set(6, &without_payloads<end_range, nvtxDomainHandle_t, nvtxRangeId_t>);
}

// It stands for functions with any arguments, and reads none.
void skip_counter_sample() {
  static constinit std::atomic<bool> is_said = false;
  if (!is_said.exchange(true)) note("The program samples NVTX counters, which are not recorded");
}

// Slot 0 registers a counter. The next five each give samples.
void fill_counters(const Extension::Segment& segment) {
  for (std::size_t id = 1; id <= 5 && id < segment.slot_count; ++id)
    segment.slots[id] = reinterpret_cast<std::intptr_t>(&skip_counter_sample);
}

}  // namespace

WARPSIGHT_EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* given) {
  const auto* extension = reinterpret_cast<const Extension*>(given);
  constexpr std::uint16_t kPayloadModule = 2;
  constexpr std::uint16_t kCounterModule = 4;
  if (!join_session()) return 0;
  if (extension->module == kPayloadModule && extension->segment_count > 0)
    fill_payloads(extension->segments[0], extension->compatibility);
  if (extension->module == kCounterModule && extension->segment_count > 0)
    fill_counters(extension->segments[0]);
  return 1;
}

WARPSIGHT_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || !join_session()) return 0;
  fill_core(FunctionTable(*callbacks, NVTX_CB_MODULE_CORE));
  fill_domains(FunctionTable(*callbacks, NVTX_CB_MODULE_CORE2));
  return 1;
}

}  // namespace warpsight::inject
