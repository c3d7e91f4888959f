#include "collect/recording/compressed_file.h"

#include <zstd.h>

#include <cerrno>
#include <cstring>

#include "common/base/error.h"

namespace kprof::collect {
namespace {

constexpr int kLevel = 6;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result)) throw Fault(ZSTD_getErrorName(result));
  return result;
}

[[noreturn]] void fail_to_save() { throw Fault(std::strerror(errno)); }

}  // namespace

CompressedWriter::CompressedWriter(const std::string& path)
    : file_(std::fopen(path.c_str(), "wbe"), std::fclose),
      context_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      buffer_(ZSTD_CStreamOutSize()) {
  if (!file_) fail_to_save();
  checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel));
  checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
}

void CompressedWriter::compress(std::span<const std::uint8_t> bytes, bool last) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    const std::size_t left =
        checked(ZSTD_compressStream2(context_.get(), &output, &input, last ? ZSTD_e_end : ZSTD_e_continue));
    if (std::fwrite(buffer_.data(), 1, output.pos, file_.get()) != output.pos) fail_to_save();
    more = last ? left > 0 : input.pos < input.size;
  }
  if (last && std::fclose(file_.release()) != 0) fail_to_save();
}

CompressedReader::CompressedReader(const std::string& path)
    : file_(std::fopen(path.c_str(), "rbe"), std::fclose), context_(nullptr, ZSTD_freeDCtx) {
  if (!file_) throw UserError("cannot read " + path + ": " + std::strerror(errno), "Check the file's name.");
  context_.reset(ZSTD_createDCtx());
  buffer_.resize(ZSTD_DStreamInSize());
}

std::size_t CompressedReader::read(std::span<std::uint8_t> into) {
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos == 0 && !frame_ended_) {
    if (unread_.empty()) {
      unread_ = std::span(buffer_).first(std::fread(buffer_.data(), 1, buffer_.size(), file_.get()));
    }
    ZSTD_inBuffer input{unread_.data(), unread_.size(), 0};
    frame_ended_ = checked(ZSTD_decompressStream(context_.get(), &output, &input)) == 0;
    if (unread_.empty() && output.pos == 0 && !frame_ended_) throw Fault("it is cut short");
    unread_ = unread_.subspan(input.pos);
  }
  return output.pos;
}

}  // namespace kprof::collect
