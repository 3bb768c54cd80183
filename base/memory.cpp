#include "base/memory.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string_view>

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

namespace warpsight {
namespace {

// The sanitizers do not follow a remapping.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kMapsBlocks = false;
#else
constexpr bool kMapsBlocks = true;
#endif
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Below this, the unused end of the last huge page would be too large a share.
bool is_mapped(std::size_t size) {
  return kMapsBlocks && size >= 2 * kHugePage;
}

std::size_t in_pages(std::size_t size) {
  return (size + kHugePage - 1) / kHugePage * kHugePage;
}

void* grow_mapping(void* block, std::size_t old_size, std::size_t new_size) {
  void* grown = is_mapped(old_size)
                    ? mremap(block, in_pages(old_size), in_pages(new_size), MREMAP_MAYMOVE)
                    : mmap(nullptr, in_pages(new_size), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  if (is_mapped(old_size)) return grown;
  madvise(grown, in_pages(new_size), MADV_HUGEPAGE);
  if (old_size > 0) std::memcpy(grown, block, old_size);
  std::free(block);
  return grown;
}

// The number that follows the word `key` in a file, or with no key the one that begins it.
std::optional<std::uint64_t> number_in(const std::filesystem::path& path,
                                       std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) continue;
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

void lower(std::optional<std::uint64_t>& least, std::uint64_t limit, std::uint64_t used) {
  const std::uint64_t left = limit - std::min(limit, used);
  least = std::min(least.value_or(left), left);
}

// Containers and cluster jobs are limited this way. Cached files give way, so they do not count.
void lower_to_control_groups(std::optional<std::uint64_t>& least) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      const std::filesystem::path folder = "/sys/fs/cgroup" / group;
      if (const auto limit = number_in(folder / "memory.max"))
        lower(least, *limit, number_in(folder / "memory.stat", "anon").value_or(0));
      if (!group.has_relative_path()) break;
    }
  }
}

// Bytes for each event.
constexpr double kLeastHeld = 30;
constexpr double kToSort = 8;
constexpr double kAtPeak = 55;

[[noreturn]] void refuse(const std::string& which, double events, std::uint64_t available) {
  throw NotEnoughMemory(fmt::format(
      "{}{} million events need about {:.1f} GB of memory, and {:.1f} GB is left", which,
      std::llround(events / 1e6), events * kAtPeak / 1e9, static_cast<double>(available) / 1e9));
}

}  // namespace

void* grow_block(void* block, std::size_t old_size, std::size_t new_size) {
  if (is_mapped(new_size)) return grow_mapping(block, old_size, new_size);
  void* grown = std::realloc(block, new_size);
  if (grown == nullptr) throw std::bad_alloc();
  return grown;
}

void free_block(void* block, std::size_t size) {
  if (is_mapped(size)) return void(munmap(block, in_pages(size)));
  std::free(block);
}

std::optional<std::uint64_t> available_memory() {
  std::optional<std::uint64_t> least;
  if (const auto free = number_in("/proc/meminfo", "MemAvailable:"))
    least = (*free + number_in("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  lower_to_control_groups(least);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    lower(least, limit.rlim_cur, number_in("/proc/self/status", "VmSize:").value_or(0) * 1024);
  return least;
}

void require_memory_for(std::uint64_t events, std::optional<std::uint64_t> available) {
  const auto count = static_cast<double>(events);
  if (available && count * kLeastHeld > static_cast<double>(*available))
    refuse("its ", count, *available);
}

void require_memory_to_finish(std::uint64_t events, double fraction_read,
                              std::optional<std::uint64_t> available) {
  const auto so_far = static_cast<double>(events);
  const double expected = fraction_read > 0 ? so_far / fraction_read : so_far;
  // Events differ in size through a file, so a forecast is only half believed.
  const double needed = so_far * kToSort + (expected - so_far) * kAtPeak / 2;
  if (available && needed > static_cast<double>(*available))
    refuse(fraction_read > 0 ? "its roughly " : "its first ", expected, *available);
}

}  // namespace warpsight
