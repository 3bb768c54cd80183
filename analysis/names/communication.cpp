#include "analysis/names/communication.h"

#include <algorithm>
#include <string>

#include "analysis/names/class_rules.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/traits.h"

namespace warpsight {
namespace {

// Each begins a word of the function's name or of a namespace around it.
constexpr std::string_view kCollectiveMarks[] = {
    // Libraries that do nothing else.
    "nccl", "rccl", "msccl", "nvshmem", "rocshmem", "quickreduce", "userbuffers", "kuserbuffers",
    "hccl", "hcom_", "oneccl", "xccl",
    // PyTorch's symmetric memory.
    "multimem_", "one_shot_", "two_shot_", "symmetric_memory",
    // Dispatch and combine of experts: DeepEP, its forks, MoRI and TensorRT-LLM.
    "deep_ep", "dpsk::ep::", "dpsk2ep",
    "intranode::", "internode::", "internode_ll::", "epdispatch", "epcombine", "moea2a",
    // The collectives of vLLM, SGLang, aiter, FlashInfer and TensorRT-LLM.
    "cross_device_reduce", "allreduce", "all_reduce", "allgather", "all_gather", "reducescatter",
    "reduce_scatter", "alltoall", "all_to_all", "all2all"};

// What follows "MPI_", or "MPI_I" for the form that does not block.
constexpr std::string_view kMpiCalls[] = {
    "allreduce", "allgather", "alltoall",  "barrier",  "bcast",    "reduce",
    "gather",    "scatter",   "scan",      "exscan",   "send",     "bsend",
    "ssend",     "rsend",     "recv",      "mrecv",    "probe",    "mprobe",
    "wait",      "neighbor_", "win_fence", "win_wait", "win_flush"};

struct ExchangeMark {
  std::string_view mark;  // In a name without its underscores.
  Exchange exchange;
};

// The first that a name holds. A kernel with none of them is taken to make all members wait.
constexpr ExchangeMark kExchanges[] = {
    {"mpii", Exchange::Unknown},         {"mpiwait", Exchange::Unknown},
    {"mpiwin", Exchange::Unknown},       {"mpineighbor", Exchange::Unknown},
    {"probe", Exchange::Unknown},        {"sendrecv", Exchange::Unknown},
    {"coalesced", Exchange::Unknown},    {"send", Exchange::Send},
    {"recv", Exchange::Receive},         {"allreduce", Exchange::AllWait},
    {"allgather", Exchange::AllWait},    {"reducescatter", Exchange::AllWait},
    {"devicereduce", Exchange::AllWait}, {"quickreduce", Exchange::AllWait},
    {"broadcast", Exchange::Rooted},     {"bcast", Exchange::Rooted},
    {"reduce", Exchange::Rooted},        {"gather", Exchange::Rooted},
    {"scatter", Exchange::Rooted},       {"scan", Exchange::Rooted}};

// The function and its namespaces. Template arguments and parameters name types from anywhere.
std::string_view function_of(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  name = name.substr(0, name.starts_with("_Z") ? 100 : 300);
  std::size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(kAnonymous))
    end = name.find_first_of("<(", end + 1);
  return name.substr(0, end);
}

// So that small_reduce is no all_reduce, and oneShotAllReduce is one.
bool begins_word(std::string_view name, std::size_t at) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (at == 0 || (!is_lower(name[at - 1]) && !is_upper(name[at - 1]))) return true;
  return is_upper(name[at]) && (is_lower(name[at - 1]) || is_lower(name[at + 1]));
}

}  // namespace

bool is_collective(std::string_view kernel_name) {
  if (const auto ruled = class_by_rule(kernel_name)) return *ruled == kCommunication;
  if (is_inductor_kernel(kernel_name)) return false;
  const std::string_view function = function_of(kernel_name);
  const std::string lower = to_lower(function);
  return std::ranges::any_of(kCollectiveMarks, [&](std::string_view mark) {
    std::size_t at = lower.find(mark);
    while (at != std::string::npos && !begins_word(function, at)) at = lower.find(mark, at + 1);
    return at != std::string::npos;
  });
}

bool is_host_collective(std::string_view name, Kind kind) {
  if (kind != Kind::Op && kind != Kind::Range && kind != Kind::Api && kind != Kind::Other)
    return false;
  if (name.starts_with("gloo:") || name.starts_with("mpi:")) return !contains(name, "::");
  // Nsight Systems puts the domain first, and MPI's profiling layer a P.
  if (name.starts_with("MPI:")) name.remove_prefix(4);
  if (name.starts_with("PMPI_")) name.remove_prefix(1);
  if (!name.starts_with("MPI_") || name == "MPI_Reduce_local") return false;
  const std::string call = to_lower(name.substr(name.starts_with("MPI_I") ? 5 : 4));
  return std::ranges::any_of(kMpiCalls,
                             [&](std::string_view mark) { return call.starts_with(mark); });
}

Exchange exchange_of(std::string_view name) {
  std::string letters = to_lower(function_of(name));
  std::erase(letters, '_');
  // allreduce_coalesced is an all-reduce, and "coalesced" alone a batch of anything.
  if (letters.ends_with("coalesced") && contains_any(letters, {"reduce", "gather"}))
    return Exchange::AllWait;
  for (const auto& [mark, exchange] : kExchanges) {
    if (contains(letters, mark)) return exchange;
  }
  return Exchange::AllWait;
}

}  // namespace warpsight
