#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

namespace warpsight {

// Pages of bytes for work that is larger than memory. Those that do not fit in memory spill to a
// file with no name, so no kill leaves it behind. Work that fits never touches the disk.
//
// A mapped file would be simpler, but it counts against "ulimit -v", and a full disk would raise
// SIGBUS. Only one thread may use it, and it must outlive all that has pages in it.
class Scratch {
 public:
  static constexpr std::size_t kPageSize = 1 << 14;
  using PageId = std::uint32_t;

  struct Limits {
    std::size_t pages_in_memory = 0;
    std::size_t piece_bytes = 0;  // How much is sorted at once.
  };
  // 160 MiB in all, or less where memory is short.
  static Limits usual_limits();

  explicit Scratch(std::filesystem::path folder, Limits limits = usual_limits());
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const Limits& limits() const { return limits_; }

  // allocate(), read() and write() throw Error if the file cannot be used, and each of them
  // invalidates the pointers that were given before.
  PageId allocate();
  const std::byte* read(PageId page) { return frame_of(page).bytes.data(); }
  std::byte* write(PageId page) {
    Frame& frame = frame_of(page);
    frame.is_dirty = true;
    return frame.bytes.data();
  }

  void release(PageId page) noexcept;

 private:
  struct Frame {
    PageId page = 0;
    bool is_dirty = false;
    std::array<std::byte, kPageSize> bytes{};
  };

  Frame& frame_of(PageId page) { return in_memory_[page] ? *in_memory_[page] : load(page); }
  Frame& load(PageId page);
  Frame& give_frame_to(PageId page);
  std::FILE* file_at(PageId page);
  [[noreturn]] void fail() const;

  std::filesystem::path folder_;
  Limits limits_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::vector<std::unique_ptr<Frame>> frames_;
  std::size_t next_evicted_ = 0;
  std::vector<Frame*> in_memory_;  // By page.
  std::vector<PageId> free_pages_;
  std::vector<Frame*> free_frames_;
};

}  // namespace warpsight
