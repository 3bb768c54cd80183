#include "storage/import/chrome/onnx_runtime.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "storage/import/core/device_names.h"
#include "storage/model/typed_args.h"

namespace warpsight::chrome {
namespace {

constexpr std::string_view kNodeSuffix = "_kernel_time";

struct OnnxArgs {
  std::string op;
  MaybeInteger stream;

  auto fields() { return std::to_array<ArgField>({{"op_name", &op}, {"stream", &stream}}); }
};

class OnnxTrace {
 public:
  explicit OnnxTrace(RunBuilder& builder)
      : builder_(builder), timeline_(builder.unfinished()), args_(timeline_) {}

  void read() {
    for (const EventId event : timeline_.all_events()) {
      const std::string_view category = timeline_.strings[timeline_.symbol(event).category];
      if (category == "Session") {
        rename(event, timeline_.name(event), Kind::Range);
      } else if (category == "Node" && timeline_.name(event).ends_with(kNodeSuffix)) {
        read_node(event);
      } else if (category == "Kernel") {
        read_work(event);
      }
    }
  }

 private:
  void rename(EventId event, std::string_view name, Kind kind) {
    const std::string category(timeline_.strings[timeline_.symbol(event).category]);
    builder_.rename(event, builder_.symbol_id(std::string(name), category, kind));
  }

  // Ops group by their type, as PyTorch's do, and keep their node's name as an argument.
  void read_node(EventId event) {
    const std::string_view whole = timeline_.name(event);
    const std::string node(whole.substr(0, whole.size() - kNodeSuffix.size()));
    const std::string op = args_.of(event).op;
    ArgsWriter writer;
    writer.text("node", node);
    for (const JsonMember& member : timeline_.arguments(event))
      writer.json(member.key, member.json);
    builder_.set_args(event, writer.store(builder_.args()));
    rename(event, op.empty() ? node : op, Kind::Op);
    node_ = event;
    launch_ = 0;
  }

  // The file has no launches, but it lists work right after the node that launched it.
  void read_work(EventId event) {
    const OnnxArgs args = args_.of(event);
    const ProcessId gpu = builder_.process_id("GPU 0");
    builder_.process(gpu) = {.key = "GPU 0", .name = "GPU 0", .device = 0};
    const std::string number = std::to_string(args.stream.value_or(0));
    const ThreadId stream = builder_.thread_id(gpu, number);
    builder_.thread(stream).name = "stream " + number;
    builder_.move(event, stream);
    rename(event, timeline_.name(event), gpu_work_named(timeline_.name(event)));
    if (node_ == kNoEvent || args.op != timeline_.name(node_)) return;
    if (launch_ == 0) add_launch();
    ArgsWriter writer;
    for (const JsonMember& member : timeline_.arguments(event))
      writer.json(member.key, member.json);
    append_args(writer, ApiCallArgs{launch_});
    builder_.set_args(event, writer.store(builder_.args()));
    builder_.set_correlation(event, static_cast<std::uint64_t>(launch_));
  }

  void add_launch() {
    launch_ = static_cast<std::int64_t>(index_of(node_)) + 1;
    ArgsWriter writer;
    append_args(writer, ApiCallArgs{launch_});
    builder_.add({.thread = builder_.thread_of(node_),
                  .symbol = builder_.symbol_id("(launch)", "", Kind::Api),
                  .start = timeline_.start(node_),
                  .args = writer.store(builder_.args()),
                  .correlation = static_cast<std::uint64_t>(launch_)});
    builder_.run().diagnostics.add(
        DiagnosticCode::Note,
        "ONNX Runtime records no launches, so each node's work hangs on a '(launch)' at its start");
  }

  RunBuilder& builder_;
  const Timeline& timeline_;
  ArgsReader<OnnxArgs> args_;
  EventId node_ = kNoEvent;
  std::int64_t launch_ = 0;
};

}  // namespace

bool is_onnx_runtime_trace(const Timeline& timeline) {
  return std::ranges::any_of(timeline.symbols, [&](const Symbol& symbol) {
    const std::string_view name = timeline.strings[symbol.name];
    const std::string_view category = timeline.strings[symbol.category];
    return (category == "Session" && (name == "model_run" || name == "session_initialization")) ||
           (category == "Node" && name.ends_with(kNodeSuffix));
  });
}

void apply_onnx_runtime(RunBuilder& builder) {
  OnnxTrace(builder).read();
}

}  // namespace warpsight::chrome
