#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What a recording is made of before it becomes a .warpsight file.
//
// A stream is kMagic and then records, each a Header and a body, in whole 8-byte words and in this
// machine's byte order. Each thread of the target writes one, and so does the recorder. Streams
// that are joined end to end, in any order, are a whole spool.
//
// Text is written once, in a Name record, and is then a NameId. Times are in ticks, which anchors
// turn into nanoseconds.
namespace warpsight::spool {

inline constexpr std::string_view kMagic = "\xF7Wspool1";
inline constexpr std::size_t kWord = 8;
inline constexpr std::size_t kMaxText = 32'000;
inline constexpr std::size_t kMaxRecord = 32'768;

// Counts a stream's Name records from 1. 0 is the empty text.
using NameId = std::uint32_t;
// An event uses only names that are among this many of its stream's latest.
inline constexpr std::size_t kMostNamesInUse = 4096;
using Ticks = std::uint64_t;

// Each comment gives what Header::value holds, and the body.
enum class Type : std::uint8_t {
  None,        // Not a record: what a hole in a file reads as.
  Name,        // The text's length; the text.
  Process,     // Its name; Process, then Lineage. It comes first, and when a rank changes.
  Thread,      // Its name; Thread. What follows happened on this thread.
  ThreadName,  // The name that the program gave; Thread.
  Fact,        // A key of the run's metadata; Fact.
  Warning,     // The message; Count.
  Note,        // The message, if the figures are still right; Count.
  Anchor,      // Nothing; Anchor, in nanoseconds since 1970.
  Pause,       // Nothing; Moment. Capture was switched off.
  Death,       // The signal's name; Moment.
  Sample,      // The counter's name; Sample.

  // The name; Edge, then the parts that Header::flags lists, in the order of the flags.
  Op,
  UserRange,  // record_function
  NvtxPush,
  NvtxStart,
  NvtxMark,
  End,  // Nothing; Edge.

  // From here on, times are on CUPTI's clock.
  CuptiAnchor,   // Nothing; Anchor.
  CuptiStarted,  // Nothing; nothing.
  CuptiFlushed,  // Nothing; nothing. CUPTI has handed over all that it had.
  Device,        // Its name; Device.
  Context,       // Nothing; Context, then GreenContext if it is one.
  Call,          // The function's name; Call.
  Overhead,      // CUPTI's kind of overhead; Call.
  Kernel,        // Its name; Work, then Kernel, and NodeId if a graph replayed it.
  Copy,          // Nothing; Work, then Transfer, and NodeId likewise.
  Memset,        // The same.
  Sync,          // CUPTI's type of synchronisation; Work, then CudaEvent if it is about one.

  // Later types come last, so that older spools keep their numbers. Their times are in ticks.
  Exit,          // Nothing; Exit.
  NameGap,       // How many Name records were left out here; nothing.
  PythonSample,  // The name of its CallSite; PythonSample. It may have the flag kIsWaiting.
  Collection,    // Nothing; Collection. Python collected garbage.
  Compilation,   // The function's name; Compilation. torch.compile compiled it.
  StepEnd,       // Nothing; StepEnd.
  CoresWatched,  // Nothing; CoresWatched.

  // While a graph is captured. They have no time, and are written whatever the gate says.
  CapturedOp,     // The name; InCapture, then the parts of an Op.
  CapturedRange,  // The same, of record_function or NVTX.
  CapturedEnd,    // Nothing; InCapture.
  GraphNode,      // The thread's stack, as in Stack; InCapture, with the node's id as its key.
  GraphCopy,      // kOfWholeGraph, or 0 for one node; GraphCopy. It comes after the capture.

  // They are written before the gate opens too, since a block outlives the time it was made in.
  Memory,        // The thread's stack, as in Stack; Memory. PyTorch allocated or freed a block.
  OutOfMemory,   // The same, then DeviceFree. It could not allocate one.
  DriverMemory,  // Nothing; DriverMemory, on CUPTI's clock.
};

inline constexpr Type kLastType = Type::DriverMemory;

// Whether a record is about the moment that its body begins with, in Ticks. A capture on demand
// takes those of its own time. It takes all others, but for CUPTI's events, however old they are.
constexpr bool is_timed(Type type) {
  switch (type) {
    case Type::Anchor:
    case Type::Pause:
    case Type::Death:
    case Type::Sample:
    case Type::Exit:
    case Type::StepEnd:
    case Type::CoresWatched:
    case Type::PythonSample:
    case Type::Collection:
    case Type::Compilation:
    case Type::Memory:
    case Type::OutOfMemory:
      return true;
    default:
      return type >= Type::Op && type <= Type::End;
  }
}

// Facts that both the recorder and the reader know.
inline constexpr std::string_view kCommandFact = "command";
// Set if the program used CUDA and could not be recorded. A warning gives the cause.
inline constexpr const char* kCuptiFailureFact = "cupti_failure";
inline constexpr std::string_view kLabelFact = "label";

struct Header {
  Type type;
  std::uint8_t flags;
  std::uint16_t words;  // Of the whole record.
  std::uint32_t value;
};

constexpr std::size_t whole_words(std::size_t bytes) {
  return (bytes + kWord - 1) / kWord * kWord;
}

struct Process {
  std::uint32_t serial;  // Unlike a pid, it changes on exec and is unique. The recorder's is 0.
  std::uint32_t pid;
  std::int32_t rank;  // As the environment has it, or -1.
  std::int32_t world_size;
};

struct Lineage {
  std::uint32_t revision;  // Of a process's records, the one with the highest counts.
  std::int32_t group_rank;
  std::int32_t group_size;                 // Of PyTorch's default process group, or 0.
  std::array<std::uint32_t, 7> ancestors;  // Pids, the parent first. The rest are 0.
};

// A process ended, or called exec, between these two times.
struct Exit {
  Ticks alive;
  Ticks gone;
  std::uint64_t pid;
};

struct StepEnd {
  Ticks time;
  std::uint32_t number;  // Each signal counts from 1.
  std::uint32_t tid;
  std::uint32_t signal;       // A StepSignal.
  std::uint32_t is_captured;  // Whether the gate was open.
};

// What other programs cost this one, in the nanoseconds that were watched up to `time`.
struct CoresWatched {
  Ticks time;
  std::uint64_t watched;
  std::uint64_t lost;
};

struct Thread {
  std::uint64_t tid;
};

struct Fact {
  NameId text;
  std::uint32_t is_number;
};

struct Count {
  std::uint64_t count;
};

struct Anchor {
  Ticks ticks;
  std::uint64_t nanos;
};

struct Moment {
  Ticks time;
};

struct Sample {
  Ticks time;
  double value;
  NameId gpu;  // Its UUID in hexadecimal digits.
  NameId unit;
};

// The beginning or the end of an event. Both have the same key, which no other event of the process
// has meanwhile.
struct Edge {
  Ticks time;
  std::uint64_t key;
};

inline constexpr std::uint8_t kHasSequence = 1;
inline constexpr std::uint8_t kHasAttributes = 2;
inline constexpr std::uint8_t kHasStack = 4;
inline constexpr std::uint8_t kHasInputs = 8;  // Input words, to the end of the record.
// Has no part. PyTorch calls the range asynchronous, so it may outlast the op that began it.
inline constexpr std::uint8_t kMayOutlastParent = 16;
inline constexpr std::uint8_t kHasCollective = 32;  // Only NVTX's ranges, which have no inputs.

// What NCCL says of a call. A number that it does not give is -1.
struct Collective {
  std::uint64_t group;  // The communicator's id, which all its ranks share, or 0.
  std::uint64_t bytes;
  std::int64_t sequence;  // Counts the communicator's collectives from 1.
  std::int32_t ranks;
  std::int32_t rank;
  std::int32_t peer;  // Or the root.
  std::int32_t reduction;
};

struct InCapture {
  std::uint64_t capture;  // Counts the captures of its process.
  std::uint64_t key;      // As in Edge.
};

inline constexpr std::uint32_t kOfWholeGraph = 1;

// CUPTI's ids.
struct GraphCopy {
  std::uint64_t copy;
  std::uint64_t original;
};

// Joins an op to the autograd node that it made.
struct Sequence {
  std::int64_t number;
  std::uint32_t forward_thread;  // As PyTorch numbers threads.
  std::uint32_t is_backward;
};

enum class PayloadType : std::uint32_t { None, Signed, Unsigned, Real };

struct Attributes {
  NameId domain;
  NameId category;
  std::uint32_t colour;  // ARGB, or 0.
  PayloadType payload_type;
  std::uint64_t payload;
};

struct Stack {
  NameId frames;  // Innermost first, each followed by ';'.
  std::uint32_t unused;
};

// The text of a Name that stands for a whole stack of Python.
struct CallSite {
  NameId frame;   // "train.py(12): main". It is empty for a frame that is not to be shown.
  NameId caller;  // Another CallSite, or 0.
};

inline constexpr std::uint8_t kIsWaiting = 1;

struct PythonSample {
  Ticks start;
  Ticks end;
  std::uint32_t tid;
  NameId thread_name;
};

struct Collection {
  Ticks start;
  Ticks end;
  std::uint32_t generation;
  std::uint32_t collected;
};

struct Compilation {
  Ticks start;
  Ticks end;
  NameId file;
  std::uint32_t line;
  NameId id;
  NameId reason;  // If it is a recompilation.
};

struct Memory {
  Ticks time;
  std::uint64_t address;
  std::int64_t bytes;      // Negative for a release.
  std::int64_t allocated;  // The allocator's totals afterwards.
  std::int64_t reserved;
  std::int64_t device;  // As this process numbers its GPUs, or -1 for the host.
};

struct DeviceFree {
  std::int64_t bytes;  // Negative if that is not known.
};

// What cudaMalloc, cudaFree and their like did.
struct DriverMemory {
  std::uint64_t time;
  std::uint64_t address;
  std::int64_t bytes;  // Negative for a release.
  std::uint32_t device;
  std::uint32_t correlation;
};

struct Input {
  // The last four are settings: `count` values follow, a word each.
  enum class Is : std::uint16_t {
    Other,
    Tensor,
    TensorList,
    Scalar,
    ScalarList,
    Integer,
    Bool,
    IntegerList,
    BoolList
  };

  Is is;
  std::uint16_t scalar_type;  // c10::ScalarType
  std::uint32_t count;  // Of the sizes that follow a tensor, or the tensors that follow a list.
};

struct Device {
  std::uint32_t id;  // As this process numbers its GPUs.
  NameId uuid;
  // Memory; major and minor capability; SMs; warp size; then threads, registers and shared memory,
  // each for a block and for an SM.
  std::array<std::uint64_t, 11> properties;
};

struct Context {
  std::uint32_t id;
  std::uint32_t device;
};

struct GreenContext {
  std::uint64_t sms;  // Its share of the GPU.
};

struct Call {
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t tid;  // 0 if it belongs to no thread.
  std::uint32_t correlation;
  std::uint64_t result;
};

inline constexpr std::uint32_t kNone = 0xFFFFFFFF;

struct Work {
  std::uint64_t start;  // Both are 0 if CUPTI could not measure it.
  std::uint64_t end;
  std::uint32_t correlation;
  std::uint32_t device;  // Or kNone, and then the context says.
  std::uint32_t context;
  std::uint32_t stream;  // Or kNone.
};

struct Kernel {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::array<std::uint32_t, 3> cluster;
  std::uint32_t registers;
  std::uint32_t static_shared;
  std::uint32_t dynamic_shared;
  std::uint32_t local_memory;
  std::uint32_t graph;
};

struct NodeId {
  std::uint64_t id;
};

// Types of Sync. The first is CUPTI's. The second is ours, and its Work has no times.
inline constexpr std::uint32_t kStreamWaitsForEvent = 2;
inline constexpr std::uint32_t kEventRecorded = 0x10000;
inline constexpr std::uint64_t kNoRecord = 0;

struct CudaEvent {
  std::uint64_t event;
  std::uint64_t record;  // Which of its records is meant, or kNoRecord before CUDA 12.8.
};

// The kinds are CUPTI's numbers.
struct Transfer {
  std::uint64_t bytes;
  std::uint32_t copy_kind;
  std::uint32_t source_kind;
  std::uint32_t destination_kind;
  std::uint32_t graph;
  std::uint32_t from_device;  // Both are kNone unless it is between two GPUs.
  std::uint32_t to_device;
};

}  // namespace warpsight::spool
