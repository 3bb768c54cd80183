#include "storage/import/core/input.h"

#include <fstream>
#include <utility>

#include "storage/import/core/decoders.h"

namespace warpsight {
namespace {

std::size_t fill(ByteSource& source, std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t count = source.read(buffer.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

class CountingSource final : public ByteSource {
 public:
  CountingSource(std::unique_ptr<ByteSource> source, std::uint64_t& count)
      : source_(std::move(source)), count_(count) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = source_->read(buffer);
    count_ += count;
    return count;
  }
  double fraction_read() const override { return source_->fraction_read(); }
  bool cut_off() const override { return source_->cut_off(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::uint64_t& count_;
};

// Real traces unpack to between 10 and 50 times their size.
void refuse_endless_data(std::uint64_t unpacked, std::uint64_t stored) {
  constexpr std::uint64_t kAlwaysAllowed = std::uint64_t{1} << 30;
  if (unpacked > kAlwaysAllowed && unpacked / 500 > stored) {
    throw Error(
        "it unpacks to over 1 GiB and over 500 times its size, which no profile does; "
        "if it is one, unpack it first");
  }
}

}  // namespace

Input::Input(std::string name, std::unique_ptr<ByteSource> source, Progress& progress,
             std::filesystem::path path)
    : name_(std::move(name)),
      source_(std::make_unique<CountingSource>(std::move(source), stored_bytes_)),
      progress_(progress),
      path_(std::move(path)) {
  constexpr int kMostLayers = 4;  // A browser may gzip a download that was gzipped already.
  read_head();
  for (int layers = 0; add_decoder(head_, source_); ++layers) {
    if (layers == kMostLayers) throw Error("it is compressed more than four times over");
    path_.clear();
    read_head();
  }
  if (head_.starts_with("\uFEFF")) {
    head_.erase(0, 3);
    path_.clear();
  }
}

void Input::read_head() {
  head_.assign(kHeadSize, '\0');
  head_.resize(fill(*source_, head_));
}

std::size_t Input::read(std::span<char> buffer) {
  std::size_t count = head_.copy(buffer.data(), buffer.size(), head_used_);
  head_used_ += count;
  count += fill(*source_, buffer.subspan(count));
  unpacked_bytes_ += count;
  refuse_endless_data(unpacked_bytes_, stored_bytes_);
  progress_.advance(source_->fraction_read());
  return count;
}

const std::filesystem::path& Input::as_file() {
  if (!path_.empty()) return path_;
  const std::filesystem::path copy = temporary_.emplace().path() / "input";
  std::ofstream out(copy, std::ios::binary);
  std::string buffer(std::size_t{1} << 20, '\0');
  while (const std::size_t count = read(buffer)) {
    if (!out.write(buffer.data(), static_cast<std::streamsize>(count))) break;
  }
  out.close();
  if (!out)
    throw Error("cannot unpack it to " + copy.string() + "; set TMPDIR to a place with more room");
  return path_ = copy;
}

}  // namespace warpsight
