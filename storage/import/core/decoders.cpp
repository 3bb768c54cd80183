#include "storage/import/core/decoders.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/text.h"

namespace warpsight {
namespace {

// What all decoders share: a window on the encoded bytes.
class DecodingSource : public ByteSource {
 public:
  explicit DecodingSource(std::unique_ptr<ByteSource> encoded) : encoded_(std::move(encoded)) {}

  double fraction_read() const override { return encoded_->fraction_read(); }
  bool cut_off() const override { return cut_off_ || encoded_->cut_off(); }

 protected:
  // The unused bytes: at least `least` of them, unless the source has ended.
  std::string_view window(std::size_t least = 1) {
    if (end_ - begin_ < least) {
      std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
      end_ -= std::exchange(begin_, 0);
      while (end_ < least) {
        const std::size_t count = encoded_->read(std::span(buffer_).subspan(end_));
        if (count == 0) break;
        end_ += count;
      }
    }
    return {buffer_.data() + begin_, end_ - begin_};
  }
  void consume(std::size_t count) { begin_ += count; }
  void set_cut_off(bool is_cut_off) { cut_off_ = is_cut_off; }

 private:
  std::unique_ptr<ByteSource> encoded_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool cut_off_ = false;
};

constexpr std::string_view kGzipMagic = "\x1f\x8b";

class GzipSource final : public DecodingSource {
 public:
  explicit GzipSource(std::unique_ptr<ByteSource> encoded) : DecodingSource(std::move(encoded)) {
    start_member();
  }

  std::size_t read(std::span<char> buffer) override {
    const auto capacity = static_cast<std::uint32_t>(std::min<std::size_t>(buffer.size(), 1 << 30));
    while (true) {
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        // Members may be joined end to end. Anything else after one is padding.
        if (!window(2).starts_with(kGzipMagic)) return 0;
        start_member();
      }
      const std::string_view in = window();
      state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
      state_.avail_in = static_cast<std::uint32_t>(in.size());
      state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
      state_.avail_out = capacity;
      if (isal_inflate(&state_) < 0)
        throw Error("its gzip data is damaged; copy or download it again");
      consume(in.size() - state_.avail_in);
      if (state_.avail_out < capacity) return capacity - state_.avail_out;
      if (in.empty() && state_.block_state != ISAL_BLOCK_FINISH) {
        set_cut_off(true);
        return 0;
      }
    }
  }

 private:
  void start_member() {
    window(1024);  // ISA-L needs the header, with the file's name, in one piece.
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  inflate_state state_{};
};

class ZstdSource final : public DecodingSource {
 public:
  explicit ZstdSource(std::unique_ptr<ByteSource> encoded) : DecodingSource(std::move(encoded)) {
    if (!stream_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax, 31);  // For zstd --long.
  }

  std::size_t read(std::span<char> buffer) override {
    while (true) {
      const std::string_view bytes = window();
      ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      const std::size_t missing = ZSTD_decompressStream(stream_.get(), &out, &in);
      if (ZSTD_isError(missing) != 0)
        throw Error("its zstd data is damaged; copy or download it again");
      consume(in.pos);
      if (in.pos > 0 || out.pos > 0) set_cut_off(missing != 0);
      if (out.pos > 0 || bytes.empty()) return out.pos;
    }
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

// PowerShell's ">" and Notepad's "Unicode" write UTF-16.
template <bool BigEndian>
class Utf16Source final : public DecodingSource {
 public:
  using DecodingSource::DecodingSource;

  std::size_t read(std::span<char> buffer) override {
    if (delivered_ == decoded_.size()) decode_window();
    const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), delivered_);
    delivered_ += count;
    return count;
  }

 private:
  void decode_window() {
    decoded_.clear();
    delivered_ = 0;
    const std::string_view in = window(4);
    const auto unit = [&](std::size_t at) -> char32_t {
      const char32_t first = static_cast<unsigned char>(in[at]);
      const char32_t second = static_cast<unsigned char>(in[at + 1]);
      return BigEndian ? first << 8 | second : second << 8 | first;
    };
    std::size_t at = 0;
    for (; at + 2 <= in.size(); at += 2) {
      char32_t code_point = unit(at);
      if ((code_point & 0xFC00) == 0xD800) {
        if (at + 4 > in.size() && at > 0) break;  // The other half is in the next window.
        if (at + 4 <= in.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
          at += 2;
          code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (unit(at) & 0x3FF);
        }
      }
      append_utf8(decoded_, code_point);
    }
    consume(at);
  }

  std::string decoded_;
  std::size_t delivered_ = 0;
};

template <class Source>
std::unique_ptr<ByteSource> make(std::unique_ptr<ByteSource> encoded) {
  return std::make_unique<Source>(std::move(encoded));
}

// UTF-16 with no byte order mark: in mostly ASCII text, every other byte is zero.
bool alternates_with_zero(std::string_view head, std::size_t zero_at) {
  const std::size_t units = std::min<std::size_t>(head.size() / 2, 64);
  std::size_t ascii = 0;
  for (std::size_t i = 0; i < units; ++i) {
    if (head[2 * i + zero_at] == 0 && head[2 * i + 1 - zero_at] >= '\t') ++ascii;
  }
  return units >= 2 && ascii * 10 >= units * 9;
}

}  // namespace

Decoder decoder_for(std::string_view head) {
  if (head.starts_with(kGzipMagic)) return make<GzipSource>;
  // The second is the skippable frame that pzstd begins with.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18"))
    return make<ZstdSource>;
  if (head.starts_with("\xff\xfe") || alternates_with_zero(head, 1))
    return make<Utf16Source<false>>;
  if (head.starts_with("\xfe\xff") || alternates_with_zero(head, 0)) return make<Utf16Source<true>>;
  return nullptr;
}

}  // namespace warpsight
