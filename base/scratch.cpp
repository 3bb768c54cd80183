#include "base/scratch.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>

#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

namespace warpsight {
namespace {

std::FILE* open_unnamed_file(const std::filesystem::path& folder) {
  std::string name = (folder / ".warpsight-XXXXXX").string();
  const int file = mkstemp(name.data());
  if (file < 0) return nullptr;
  unlink(name.c_str());
  return fdopen(file, "w+b");
}

}  // namespace

Scratch::Limits Scratch::usual_limits() {
  constexpr std::uint64_t kMost = 128 << 20;
  constexpr std::uint64_t kLeast = 4 << 20;
  const auto bytes = static_cast<std::size_t>(
      std::clamp(available_memory().value_or(UINT64_MAX) / 4, kLeast, kMost));
  return {.pages_in_memory = bytes / kPageSize, .piece_bytes = bytes / 4};
}

Scratch::Scratch(std::filesystem::path folder, Limits limits)
    : folder_(std::move(folder)), limits_(limits) {
  free_frames_.reserve(limits_.pages_in_memory);
}

Scratch::PageId Scratch::allocate() {
  if (free_pages_.empty()) {
    in_memory_.push_back(nullptr);
    // With room for all pages, release() cannot fail.
    free_pages_.reserve(in_memory_.capacity());
    free_pages_.push_back(static_cast<PageId>(in_memory_.size() - 1));
  }
  const PageId page = free_pages_.back();
  give_frame_to(page).is_dirty = true;
  free_pages_.pop_back();
  return page;
}

void Scratch::release(PageId page) noexcept {
  if (Frame* frame = std::exchange(in_memory_[page], nullptr)) free_frames_.push_back(frame);
  free_pages_.push_back(page);
}

Scratch::Frame& Scratch::load(PageId page) {
  Frame& frame = give_frame_to(page);
  frame.is_dirty = false;
  errno = EIO;  // A file that is too short sets none.
  if (std::fread(frame.bytes.data(), kPageSize, 1, file_at(page)) != 1) fail();
  return frame;
}

// Frames are evicted in turn. A page that is in steady use costs one more read in each round.
Scratch::Frame& Scratch::give_frame_to(PageId page) {
  Frame* frame = nullptr;
  if (!free_frames_.empty()) {
    frame = free_frames_.back();
    free_frames_.pop_back();
  } else if (frames_.size() < limits_.pages_in_memory) {
    frame = frames_.emplace_back(std::make_unique<Frame>()).get();
  } else {
    frame = frames_[next_evicted_++ % frames_.size()].get();
    if (frame->is_dirty &&
        std::fwrite(frame->bytes.data(), kPageSize, 1, file_at(frame->page)) != 1)
      fail();
    in_memory_[frame->page] = nullptr;
  }
  frame->page = page;
  in_memory_[page] = frame;
  return *frame;
}

std::FILE* Scratch::file_at(PageId page) {
  if (!file_) {
    file_.reset(open_unnamed_file(folder_));
    if (!file_ || std::setvbuf(file_.get(), nullptr, _IONBF, 0) != 0) fail();
  }
  if (std::fseek(file_.get(), static_cast<long>(page * kPageSize), SEEK_SET) != 0) fail();
  return file_.get();
}

void Scratch::fail() const {
  throw Error("cannot use a temporary file in " + folder_.string() + ": " + last_error());
}

}  // namespace warpsight
