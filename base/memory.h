#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <utility>

namespace warpsight {

// Like realloc, but a large block gets huge pages and moves by remapping them: touching new memory
// is a main cost of loading. Throws std::bad_alloc.
void* grow_block(void* block, std::size_t old_size, std::size_t new_size);
void free_block(void* block, std::size_t size);

// How many more bytes this process can take: the least of what the machine, its control group and
// its limit on address space have left. Empty where the system does not say.
std::optional<std::uint64_t> available_memory();

// It is better to refuse at once than to be killed late. Like any other failure to get memory, this
// is a std::bad_alloc, so that no reader takes it for damage.
class NotEnoughMemory : public std::bad_alloc {
 public:
  explicit NotEnoughMemory(std::string cause) : cause_(std::move(cause)) {}
  const char* what() const noexcept override { return cause_.c_str(); }

 private:
  std::string cause_;
};

// Throws NotEnoughMemory if so many events, none of which is read yet, would not fit.
void require_memory_for(std::uint64_t events,
                        std::optional<std::uint64_t> available = available_memory());
// Throws NotEnoughMemory if a run that holds `events` after a fraction of its source, which is
// negative if unknown, would not fit in the end.
void require_memory_to_finish(std::uint64_t events, double fraction_read,
                              std::optional<std::uint64_t> available = available_memory());

inline constexpr const char* kHowToOpenAPart =
    "open a part of it with --step N, or with --from and --to";

}  // namespace warpsight
