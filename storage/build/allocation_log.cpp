#include "storage/build/allocation_log.h"

#include <algorithm>
#include <utility>

#include "storage/model/timeline.h"

namespace warpsight {
namespace {

// A pebibyte, which no allocator holds. It keeps sums far from overflow.
constexpr std::int64_t kMostBytes = std::int64_t{1} << 50;

bool is_size(std::optional<std::int64_t> bytes) {
  return bytes >= 0 && bytes <= kMostBytes;
}

std::uint64_t end_address(std::uint64_t address, std::int64_t bytes) {
  return address + std::min(static_cast<std::uint64_t>(bytes), UINT64_MAX - address);
}

}  // namespace

bool AllocationLog::begin(const Request& request) {
  if (!is_time(request.time) || !is_size(request.bytes)) {
    ++impossible_;
    return false;
  }
  now_ = now_ ? std::max(*now_ + 1, request.time) : request.time;
  return true;
}

Allocation AllocationLog::made(const Request& request, AllocationType type) const {
  return {.device = device_,
          .thread = request.thread,
          .address = request.address,
          .bytes = request.bytes,
          .allocated = now_,
          .call_site = request.call_site,
          .type = type};
}

void AllocationLog::end(Allocation allocation) {
  allocation.freed = now_;
  known_bytes_ -= allocation.bytes;
  sink_(allocation);
}

void AllocationLog::allocate(const Request& request, const Totals& totals) {
  if (known_bytes_ > kMostBytes) {
    ++impossible_;
    return;
  }
  if (!begin(request)) return;
  const Allocation block = made(request, AllocationType::Block);
  known_bytes_ += block.bytes;
  if (block.address == 0) {
    blocks_by_size_[block.bytes].push_back(block);
  } else if (const auto [entry, is_new] = blocks_.try_emplace(block.address, block); !is_new) {
    ++never_freed_;
    end(std::exchange(entry->second, block));
  }
  settle(totals);
}

void AllocationLog::release(const Request& request, const Totals& totals) {
  if (!begin(request)) return;
  if (const auto found = blocks_.find(request.address); found != blocks_.end()) {
    end(found->second);
    blocks_.erase(found);
  } else if (const auto alike = blocks_by_size_.find(request.bytes);
             alike != blocks_by_size_.end() && !alike->second.empty()) {
    end(alike->second.back());
    alike->second.pop_back();
  } else if (has_settled_ && (unseen_blocks_.parts.empty() || unseen_blocks_.parts[0].allocated ||
                              unseen_blocks_.parts[0].bytes < request.bytes)) {
    ++made_unseen_;  // The totals say when.
  } else {
    if (has_settled_) take_from_earlier(request.bytes);
    sink_({device_, request.thread, request.address, request.bytes, std::nullopt, now_});
  }
  settle(totals);
}

void AllocationLog::take_from_earlier(std::int64_t bytes) {
  unseen_blocks_.parts[0].bytes -= bytes;
  unseen_blocks_.bytes -= bytes;
}

void AllocationLog::fail(const Request& request, std::optional<std::int64_t> device_free,
                         const Totals& totals) {
  // A request may well be absurd. That is often why it failed.
  if (!begin({.time = request.time, .bytes = std::min(request.bytes, kMostBytes)})) return;
  ++failures_;
  Allocation failure = made(request, AllocationType::Failure);
  failure.freed = now_;
  sink_(failure);
  if (is_size(device_free)) {
    failure.type = AllocationType::DeviceFree;
    failure.bytes = *device_free;
    sink_(failure);
  }
  settle(totals);
}

void AllocationLog::settle(const Totals& totals) {
  if (is_size(totals.reserved)) resize(unseen_segments_, *totals.reserved, AllocationType::Segment);
  if (!is_size(totals.allocated)) return;
  resize(unseen_blocks_, std::max<std::int64_t>(*totals.allocated - known_bytes_, 0),
         AllocationType::Block);
  has_settled_ = true;
}

void AllocationLog::resize(Unseen& unseen, std::int64_t bytes, AllocationType type) {
  if (bytes > unseen.bytes) {
    Allocation& part = unseen.parts.emplace_back(made({0, thread_, 0, bytes - unseen.bytes}, type));
    if (!has_settled_) part.allocated.reset();
    unseen.bytes = bytes;
  }
  while (unseen.bytes > bytes) {
    Allocation part = unseen.parts.back();
    part.bytes = std::min(part.bytes, unseen.bytes - bytes);
    part.freed = now_;
    if (part.bytes > 0) sink_(part);
    unseen.bytes -= part.bytes;
    unseen.parts.back().bytes -= part.bytes;
    if (unseen.parts.back().bytes == 0) unseen.parts.pop_back();
  }
}

void AllocationLog::reserve(const Request& request) {
  if (!begin(request) || request.bytes == 0) return;
  Allocation segment = made(request, AllocationType::Segment);
  const auto [entry, is_new] = segments_.try_emplace(segment.address, segment);
  if (is_new) return;
  ++never_freed_;
  std::swap(entry->second, segment);
  segment.freed = now_;
  sink_(segment);
}

void AllocationLog::unreserve(const Request& request) {
  if (begin(request)) carve(request.address, request.bytes, now_);
}

void AllocationLog::has_segment_left(std::uint64_t address, std::int64_t bytes) {
  if (is_size(bytes)) {
    carve(address, bytes, std::nullopt);
  } else {
    ++impossible_;
  }
}

// Completes the parts of segments in a range. Expandable segments are mapped and unmapped in
// pieces that need not match.
void AllocationLog::carve(std::uint64_t address, std::int64_t bytes, MaybeNanos freed) {
  const auto part = [](Allocation whole, std::uint64_t from, std::uint64_t to) {
    whole.address = from;
    whole.bytes = static_cast<std::int64_t>(to - from);
    return whole;
  };
  const auto complete = [&](const Allocation& whole, std::uint64_t from, std::uint64_t to) {
    Allocation piece = part(whole, from, to);
    piece.freed = freed;
    if (from < to) sink_(piece);
  };
  const Allocation earlier{.device = device_, .thread = thread_, .type = AllocationType::Segment};
  const std::uint64_t last = end_address(address, bytes);
  auto next = segments_.upper_bound(address);
  if (next != segments_.begin()) --next;
  while (address < last && next != segments_.end() && next->first < last) {
    const Allocation known = next->second;
    const std::uint64_t known_end = end_address(known.address, known.bytes);
    if (known_end <= address) {
      ++next;
      continue;
    }
    next = segments_.erase(next);
    if (known.address < address) segments_[known.address] = part(known, known.address, address);
    if (known_end > last) segments_[last] = part(known, last, known_end);
    complete(earlier, address, std::max(address, known.address));
    complete(known, std::max(address, known.address), std::min(last, known_end));
    address = std::min(last, known_end);
  }
  complete(earlier, address, last);
}

bool AllocationLog::has_block_left(const Request& block) {
  if (blocks_.contains(block.address)) return false;
  if (!is_size(block.bytes)) {
    ++impossible_;
    return false;
  }
  Allocation earlier = made(block, AllocationType::Block);
  earlier.allocated.reset();
  sink_(earlier);
  return true;
}

void AllocationLog::finish(Diagnostics& diagnostics) {
  for (const auto& entry : blocks_) sink_(entry.second);
  for (const auto& entry : blocks_by_size_) std::ranges::for_each(entry.second, std::ref(sink_));
  for (const auto& entry : segments_) sink_(entry.second);
  for (const Unseen* unseen : {&unseen_blocks_, &unseen_segments_}) {
    for (const Allocation& part : unseen->parts) {
      if (part.bytes > 0) sink_(part);
    }
  }
  const auto tell = [&](DiagnosticCode code, std::string_view message, std::int64_t count) {
    if (count > 0) diagnostics.add(code, message, {}, count);
  };
  tell(DiagnosticCode::Dropped, "Allocations or frees have an impossible time or size",
       impossible_);
  tell(DiagnosticCode::Note, "Blocks were freed whose allocation is known only from the totals",
       made_unseen_);
  tell(DiagnosticCode::Note,
       "Addresses were allocated again with no free in between; the older blocks end there",
       never_freed_);
  tell(DiagnosticCode::Note,
       "The program ran out of memory; 'warpsight memory' or the Memory page says what held it",
       failures_);
}

}  // namespace warpsight
