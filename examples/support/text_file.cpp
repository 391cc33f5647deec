#include "support/text_file.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "support/input_error.hpp"

namespace support {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18;
constexpr std::string_view gzip_mark = "\x1f\x8b";
constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

[[noreturn]] void throw_errno(const std::string& name) {
  throw InputError{"cannot read " + name + ": " + std::generic_category().message(errno)};
}

void check_size(const std::string& name, std::size_t bytes, std::size_t max_bytes) {
  if (bytes <= max_bytes) return;
  const bool whole_gib = max_bytes % (1U << 30) == 0;
  throw InputError{name + " is larger than the limit of " +
                   (whole_gib ? std::to_string(max_bytes >> 30) + " GiB"
                              : std::to_string(max_bytes) + " bytes")};
}

TextFile own_text(const std::string& name, std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {name, owner, *owner};
}

TextFile read_descriptor(int descriptor, const std::string& name, std::size_t max_bytes) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw_errno(name);
  if (S_ISDIR(status.st_mode)) throw InputError{name + " is a directory, not a file"};

  // Standard input may be a file of which the caller has already read a part.
  if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(descriptor, 0, SEEK_CUR) == 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    check_size(name, size, max_bytes);
    if (void* at = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0); at != MAP_FAILED) {
      return {name,
              std::shared_ptr<void>{at, [size](void* mapping) { munmap(mapping, size); }},
              {static_cast<const char*>(at), size}};
    }
  }

  std::string bytes;
  std::vector<char> block(block_bytes);
  while (const ssize_t count = read(descriptor, block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno(name);
    check_size(name, bytes.size() + count, max_bytes);
    bytes.append(block.data(), count);
  }
  return own_text(name, std::move(bytes));
}

TextFile gunzip(const TextFile& file, std::size_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer{&stream, inflateEnd};

  std::string bytes;
  std::vector<char> block(block_bytes);
  for (std::string_view rest = file.text();;) {
    const auto offered = static_cast<uInt>(std::min(rest.size(), block_bytes));
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block_bytes;
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw std::bad_alloc{};
    if (result == Z_BUF_ERROR) throw InputError{file.name() + ": the gzip data is truncated"};
    if (result != Z_OK && result != Z_STREAM_END) {
      throw InputError{file.name() + ": the gzip data is damaged (" +
                       (stream.msg ? stream.msg : zError(result)) + ')'};
    }
    rest.remove_prefix(offered - stream.avail_in);
    const std::size_t count = block_bytes - stream.avail_out;
    check_size(file.name(), bytes.size() + count, max_bytes);
    bytes.append(block.data(), count);

    if (result == Z_STREAM_END) {
      // Padding may follow, or another member, as bgzip and `cat a.gz b.gz` write them.
      if (rest.find_first_not_of('\0') == std::string_view::npos) break;
      inflateReset(&stream);
    }
  }
  return own_text(file.name(), std::move(bytes));
}

TextFile from_utf16(const TextFile& file, std::size_t max_bytes) {
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) throw_errno(file.name() + " as UTF-16");
  const std::unique_ptr<void, int (*)(iconv_t)> closer{converter, iconv_close};

  std::string bytes;
  std::vector<char> block(block_bytes);
  char* in = const_cast<char*>(file.text().data());  // iconv only reads through it
  for (std::size_t in_left = file.text().size(); in_left > 0;) {
    char* out = block.data();
    std::size_t out_left = block.size();
    const std::size_t result = iconv(converter, &in, &in_left, &out, &out_left);
    if (result == static_cast<std::size_t>(-1) && errno != E2BIG) {
      throw InputError{file.name() + ": the UTF-16 text is damaged or truncated at byte " +
                       std::to_string(file.text().size() - in_left)};
    }
    bytes.append(block.data(), out);
    check_size(file.name(), bytes.size(), max_bytes);
  }
  return own_text(file.name(), std::move(bytes));
}

TextFile decode(TextFile file, std::size_t max_bytes) {
  if (file.text().starts_with(gzip_mark)) file = gunzip(file, max_bytes);
  if (file.text().starts_with("\xff\xfe") || file.text().starts_with("\xfe\xff")) {
    file = from_utf16(file, max_bytes);
  }
  if (!file.text().starts_with(utf8_mark)) return file;
  return {file.name(), std::make_shared<TextFile>(file), file.text().substr(utf8_mark.size())};
}

}  // namespace

TextFile::TextFile(std::string name, std::shared_ptr<const void> owner, std::string_view text)
    : name_{std::move(name)}, owner_{std::move(owner)}, text_{text} {}

TextFile read_text(const std::string& path, std::size_t max_bytes) {
  if (path == "-") {
    return decode(read_descriptor(STDIN_FILENO, "standard input", max_bytes), max_bytes);
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_errno(path);
  const std::unique_ptr<const int, void (*)(const int*)> closer{
      &descriptor, [](const int* opened) { close(*opened); }};
  return decode(read_descriptor(descriptor, path, max_bytes), max_bytes);
}

TextFile decode_text(const std::string& name, std::string bytes, std::size_t max_bytes) {
  check_size(name, bytes.size(), max_bytes);
  return decode(own_text(name, std::move(bytes)), max_bytes);
}

void require_plain_text(const TextFile& file) {
  const std::string_view start = file.text().substr(0, 4096);
  if (start.find('\0') != start.npos || start.starts_with("BZh9") ||
      start.starts_with("\x28\xb5\x2f\xfd")) {
    throw InputError{file.name() +
                     " is not text. Unpack any archive other than gzip, and save a workbook as "
                     "CSV; UTF-16 needs its byte-order mark"};
  }
  // They would hide a banner or a header, which would then be skipped as a title.
  for (Lines lines{start}; lines.next();) {
    if (lines.line().find("\x1b[") == start.npos) continue;
    throw InputError{file.name(), lines.number(),
                     "the line holds a terminal's colour codes; save the file without them"};
  }
}

}  // namespace support
