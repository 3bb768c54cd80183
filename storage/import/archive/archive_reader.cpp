#include "storage/import/archive/archive_reader.h"

#include <clocale>
#include <filesystem>
#include <new>

#include <archive.h>
#include <archive_entry.h>

#include "base/text.h"

namespace warpsight {
namespace {

using namespace std::string_view_literals;

bool is_zip(std::string_view head) {
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6");
}

bool is_tar(std::string_view head) {
  // The zero that ends the header's first field keeps out text with "ustar" in that place.
  return head.size() >= 265 && head.substr(257, 5) == "ustar" &&
         contains(head.substr(0, 257), "\0"sv);
}

bool is_xz(std::string_view head) {
  return head.starts_with("\3757zXZ\0"sv);
}

bool is_bzip2(std::string_view head) {
  return head.size() >= 10 && head.starts_with("BZh") && head.substr(4, 6) == "1AY&SY";
}

// libarchive gives names in the locale's encoding, and drops those that the locale cannot spell.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  // Null where there is no such locale, which leaves the current one.
  static locale_t utf8() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

}  // namespace

bool ArchiveReader::recognises(std::string_view head) {
  return is_zip(head) || is_tar(head) || is_xz(head) || is_bzip2(head);
}

ArchiveReader::ArchiveReader(Input& input)
    : input_(input),
      buffer_(std::size_t{1} << 18, '\0'),
      archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  archive* handle = archive_.get();
  const std::string_view head = input.head();
  is_compressed_ = is_xz(head) || is_bzip2(head);
  if (is_compressed_) {
    // Anything but OK means that libarchive would start another program to do it.
    const auto support =
        is_xz(head) ? archive_read_support_filter_xz : archive_read_support_filter_bzip2;
    if (support(handle) != ARCHIVE_OK)
      throw Error("this build cannot undo its compression; unpack it first");
    archive_read_support_format_raw(handle);
  }
  if (is_zip(head)) {
    archive_read_support_format_zip_streamable(handle);
  } else {
    archive_read_support_format_tar(handle);
  }
  const auto on_read = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    return static_cast<ArchiveReader*>(self)->refill(bytes);
  };
  const int status = archive_read_open(handle, this, nullptr, on_read, nullptr);
  if (status < ARCHIVE_WARN) note_failure(status);
}

std::optional<std::string> ArchiveReader::next_file() {
  const Utf8Locale utf8;
  while (!cut_off_ && damage_.empty()) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF && !input_failure_) {
      // A whole archive says that it ends before its bytes run out.
      cut_off_ = input_ended_ && !is_compressed_;
      break;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      note_failure(status);
    } else if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) {
      return std::filesystem::path(input_.name()).stem().string();
    } else if (archive_entry_filetype(entry) == AE_IFREG &&
               archive_entry_hardlink(entry) == nullptr) {
      is_encrypted_ = archive_entry_is_encrypted(entry) != 0;
      const char* path = archive_entry_pathname(entry);
      return path == nullptr ? "file " + std::to_string(archive_file_count(archive_.get()))
                             : valid_utf8(path);
    }
  }
  return std::nullopt;
}

std::size_t ArchiveReader::read(std::span<char> buffer) {
  if (is_encrypted_) throw Error("it needs a password; unpack the archive first");
  if (cut_off_) return 0;
  const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
  if (count >= 0) return static_cast<std::size_t>(count);
  // Lesser failures, such as a wrong checksum, concern this file alone.
  if (count == ARCHIVE_FATAL) note_failure(count);
  if (cut_off_) return 0;
  throw Error("it cannot be unpacked (" + library_message() + ')');
}

std::ptrdiff_t ArchiveReader::refill(const void** bytes) noexcept {
  try {
    const std::size_t count = input_.read(buffer_);
    input_ended_ = count == 0;
    *bytes = buffer_.data();
    return static_cast<std::ptrdiff_t>(count);
  } catch (...) {
    input_failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void ArchiveReader::note_failure(std::ptrdiff_t status) {
  if (input_failure_) std::rethrow_exception(input_failure_);
  if (input_ended_ && status == ARCHIVE_FATAL) {
    cut_off_ = true;
  } else {
    damage_ = library_message();
  }
}

std::string ArchiveReader::library_message() const {
  const char* message = archive_error_string(archive_.get());
  const std::string_view text = trim(message == nullptr ? "" : message);
  return text.empty() ? "no reason given" : valid_utf8(text);
}

}  // namespace warpsight
