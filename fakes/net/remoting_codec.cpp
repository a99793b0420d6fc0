#include "base/errors.hpp"
#include "fakes/net/codecs.hpp"
#include "fakes/net/reassembler.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::net {
namespace {

class RemotingCodec final : public Codec {
 public:
  RemotingCodec(Channel& channel, std::shared_ptr<wire::FrameObserver> observer)
      : channel_(channel), observer_(std::move(observer)) {}

  wire::LinkObserver& observer() override { return *observer_; }
  size_t buffered_bytes() const override { return frames_.partial().size(); }
  std::string_view unfinished() const override { return frames_.partial(); }

  void received(std::string_view bytes) override {
    while (!bytes.empty() && channel_.is_open()) {
      if (auto frame = frames_.take(bytes)) {
        observer_->frame(std::move(*frame));
      }
    }
  }

 private:
  Channel& channel_;
  std::shared_ptr<wire::FrameObserver> observer_;
  Reassembler frames_{wire::frame_size};
};

}  // namespace

std::shared_ptr<Codec> remoting_codec(Channel& channel, std::shared_ptr<wire::FrameObserver> observer) {
  return std::make_shared<RemotingCodec>(channel, std::move(observer));
}

}  // namespace rmqconform::net
