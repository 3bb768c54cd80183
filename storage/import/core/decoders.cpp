#include "storage/import/core/decoders.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <isa-l/igzip_lib.h>
#include <unicode/ucnv.h>
#include <zstd.h>

#include "base/error.h"

namespace warpsight {
namespace {

// What all decoders share: a window on the encoded bytes.
class DecodingSource : public ByteSource {
 public:
  DecodingSource(std::string_view head, std::unique_ptr<ByteSource> rest)
      : encoded_(std::move(rest)), buffer_(head), end_(head.size()) {
    buffer_.resize(std::max(end_, std::size_t{1} << 16));
  }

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
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_;
  bool cut_off_ = false;
};

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kPzstdMagic = "\x50\x2a\x4d\x18";  // A frame that zstd skips.

class GzipSource final : public DecodingSource {
 public:
  GzipSource(std::string_view head, std::unique_ptr<ByteSource> rest)
      : DecodingSource(head, std::move(rest)) {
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
  ZstdSource(std::string_view head, std::unique_ptr<ByteSource> rest)
      : DecodingSource(head, std::move(rest)) {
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

// The encoding that a byte order mark at the start of `bytes` names, or null if there is none.
const char* marked_encoding(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  return ucnv_detectUnicodeSignature(bytes.data(), static_cast<int>(bytes.size()), nullptr,
                                     &status);
}

// Gives UTF-8 for text with a byte order mark. PowerShell's ">" and Notepad write UTF-16.
class MarkedTextSource final : public DecodingSource {
 public:
  MarkedTextSource(std::string_view head, std::unique_ptr<ByteSource> rest)
      : DecodingSource(head, std::move(rest)) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(marked_encoding(head), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    check(status);
  }

  std::size_t read(std::span<char> buffer) override {
    char* out = buffer.data();
    for (bool ended = false; out == buffer.data() && !ended;) {
      const std::string_view bytes = window();
      const char* in = bytes.data();
      ended = bytes.empty();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, buffer.data() + buffer.size(), &in,
                     bytes.data() + bytes.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                     pivot_.data() + pivot_.size(), /*reset=*/0, /*flush=*/0, &status);
      if (status != U_BUFFER_OVERFLOW_ERROR) check(status);
      consume(static_cast<std::size_t>(in - bytes.data()));
    }
    return static_cast<std::size_t>(out - buffer.data());
  }

 private:
  static void check(UErrorCode status) {
    if (status > U_ZERO_ERROR) throw Error("its text cannot be decoded; save it as UTF-8");
  }

  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 4096> pivot_{};  // ICU's own state between two calls.
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
};

}  // namespace

bool add_decoder(std::string_view head, std::unique_ptr<ByteSource>& source) {
  const char* encoding = marked_encoding(head);
  if (head.starts_with(kGzipMagic)) {
    source = std::make_unique<GzipSource>(head, std::move(source));
  } else if (head.starts_with(kZstdMagic) || head.starts_with(kPzstdMagic)) {
    source = std::make_unique<ZstdSource>(head, std::move(source));
  } else if (encoding != nullptr && encoding != std::string_view("UTF-8")) {
    source = std::make_unique<MarkedTextSource>(head, std::move(source));
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsight
