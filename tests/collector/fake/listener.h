#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include <cupti_activity.h>
#include <cupti_callbacks.h>

// How the fake driver tells the fake libcupti what it does.
namespace warpsight::fake {

struct Work {
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_INVALID;
  std::uint32_t stream = 0;
  std::uint32_t context = 1;
  std::uint32_t graph = 0;
  std::uint64_t node = 0;
  std::string kernel;
  int grid = 0;
  int block = 0;
  std::uint64_t bytes = 0;
  std::uint64_t address = 0;
  CUpti_ActivitySynchronizationType sync = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
  std::uint32_t event = 0;
  std::uint64_t event_record = 0;
  bool is_to_host = false;
  bool is_unfinished_query = false;
  bool is_launched_by_device = false;
};

class Listener {
 public:
  virtual std::uint64_t now() = 0;
  virtual void on_callback(CUpti_CallbackId call, const CUpti_CallbackData& data) = 0;
  virtual void on_graph(CUpti_CallbackId change, CUpti_GraphData data) = 0;
  virtual void on_call(CUpti_CallbackId call, std::uint32_t correlation, std::uint64_t start) = 0;
  virtual void on_work(const Work& work, std::uint32_t correlation, std::uint64_t start) = 0;
  virtual void on_context() = 0;
  virtual void on_green_context(std::uint32_t id, std::uint16_t sms) = 0;

 protected:
  ~Listener() = default;
};

void listen(Listener* listener);

// Which of the machine's two GPUs this process sees as its device 0.
int visible_gpu();
// Which MIG instance of that GPU it sees, counted from 1, or 0 for the whole.
int visible_instance();

}  // namespace warpsight::fake

// The upper half of a node's id is that of its graph.
struct CUgraphNode_st {
  warpsight::fake::Work work;
  unsigned* elements = nullptr;
};
// An executable graph is one of these too.
struct CUgraph_st {
  std::uint32_t id = 0;
  std::deque<CUgraphNode_st> nodes;
};
