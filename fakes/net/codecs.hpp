#pragma once

#include <functional>
#include <memory>

#include "fakes/net/channel.hpp"

// The server's side of each protocol. The channel owns its codec.
namespace rmqconform::net {

std::shared_ptr<Codec> remoting_codec(Channel& channel, std::shared_ptr<wire::FrameObserver> observer);

using ObserveCalls = std::function<std::shared_ptr<wire::CallObserver>(std::shared_ptr<wire::Streams>)>;
std::shared_ptr<Codec> grpc_codec(std::shared_ptr<Channel> channel, const ObserveCalls& observe);

}  // namespace rmqconform::net
