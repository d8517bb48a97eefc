#include "layer/routes/completion.hpp"

#include <cstring>

namespace cupost {
namespace {

constexpr size_t kWrittenBytes = offsetof(ResultHeader, padding);
static_assert(sizeof(ResultHeader::frame_values) == sizeof(FrameValues));
static_assert(kWrittenBytes <= Submission::kMostWritten);
static_assert(sizeof(ResultHeader) % 512 == 0, "rows start where pitched textures can");

}  // namespace

ResultBuffer::ResultBuffer(const VulkanDevice& device, const FrameFormat& format, MemoryKind kind,
                           Composer* composer)
    : format_(format),
      composer_(composer),
      buffer_(device, kRowsOffset + format.byte_size(), kind),
      described_(composer ? composer->describe(buffer_) : DescriptorSet()) {}

void ResultBuffer::announce(Submission& submission, const FrameValues& values, uint32_t ticket) const {
  ResultHeader header{.ticket = ticket, .completed = ~ticket};
  std::memcpy(header.frame_values, &values, sizeof values);
  submission.write(buffer_, std::as_bytes(std::span(&header, 1)).first(kWrittenBytes));
}

CommitArguments ResultBuffer::commit_of(Address buffer, Address result, uint32_t ticket) const {
  return {result, buffer + kRowsOffset, format_.byte_size(), buffer + offsetof(ResultHeader, ticket), ticket};
}

void ResultBuffer::record_complete(Commands& commands) const {
  const ResultHeader header{};
  commands.device().CmdUpdateBuffer(commands.next(), buffer_.get(), 0, kWrittenBytes, &header);
}

void ResultBuffer::record_composition(Commands& commands, const ImagePair& pair, uint32_t split) const {
  composer_->record_result(commands, pair, format_, described_, split);
}

void ResultBuffer::record_withdrawal(Commands& commands, uint32_t ticket) const {
  const uint32_t none = ~ticket;
  commands.device().CmdUpdateBuffer(commands.next(), buffer_.get(), offsetof(ResultHeader, ticket),
                                    sizeof none, &none);
}

}  // namespace cupost
