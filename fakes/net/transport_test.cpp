#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "base/errors.hpp"
#include "fakes/net/codecs.hpp"
#include "fakes/net/http2.hpp"
#include "fakes/net/port.hpp"
#include "fakes/net/tls.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::net {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using Kind = probe::Failure::Kind;
using testing::HasSubstr;

// What the loop's thread has to tell the test's.
class Mailbox {
 public:
  void put(std::string_view message) {
    const std::lock_guard lock(mutex_);
    messages_.emplace_back(message);
    filled_.notify_all();
  }

  std::string first() {
    std::unique_lock lock(mutex_);
    return filled_.wait_for(lock, 30s, [&] { return !messages_.empty(); }) ? messages_.front() : "nothing came";
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<std::string> messages_;
};

template <class Observer>
class Reporting : public Observer {
 public:
  explicit Reporting(Mailbox& problems) : problems_(problems) {}
  void refused(std::string_view /*bytes*/, std::string_view reason) override { problems_.put(reason); }
  void closed(bool /*by_client*/) override {}

 private:
  Mailbox& problems_;
};

// Answers with the request's body, or with as many bytes as its "size" field asks for.
class FrameEcho final : public Reporting<wire::FrameObserver> {
 public:
  FrameEcho(wire::Link& link, Mailbox& problems) : Reporting(problems), link_(link) {}

  void frame(Bytes bytes) override {
    const wire::Frame request = wire::decode_frame(bytes);
    if (request.find("throw") != nullptr) {
      throw std::logic_error("the handler broke");
    }
    wire::Frame reply = wire::reply_to(request);
    reply.body = request.find("size") == nullptr ? request.body : Bytes(std::string(request.number("size"), 'x'));
    link_.write(wire::encode_frame(reply));
  }

 private:
  wire::Link& link_;
};

class CallEcho final : public Reporting<wire::CallObserver> {
 public:
  CallEcho(std::shared_ptr<wire::Streams> streams, Mailbox& problems)
      : Reporting(problems), streams_(std::move(streams)) {}

  void call_began(int32_t /*stream*/, std::string_view /*path*/, wire::Metadata /*metadata*/) override {}
  void message(int32_t stream, Bytes message) override {
    std::string bytes;
    wire::append_grpc_message(bytes, message.view());
    streams_->write(stream, bytes);
  }
  void half_closed(int32_t stream) override { streams_->finish(stream, 5, "50% d\xC3\xA9j\xC3\xA0\n"); }
  void cancelled(int32_t /*stream*/) override {}

 private:
  std::shared_ptr<wire::Streams> streams_;
};

class EchoServer {
 public:
  explicit EchoServer(Limits limits = {}, const std::string& host = "127.0.0.1")
      : loop([this](std::string_view error) { problems.put(error); }, limits),
        frames(loop, {host, 0}, {0, -2}),
        calls(loop, {host, 0}) {
    listen_for_frames();
    calls.listen([this](const std::shared_ptr<Channel>& channel) {
      return grpc_codec(channel, [&](const auto& streams) { return std::make_shared<CallEcho>(streams, problems); });
    });
    loop.start();
  }
  ~EchoServer() { loop.stop(); }
  EchoServer(const EchoServer&) = delete;
  EchoServer& operator=(const EchoServer&) = delete;

  void listen_for_frames() {
    frames.listen([this](const std::shared_ptr<Channel>& channel) {
      return remoting_codec(*channel, std::make_shared<FrameEcho>(*channel, problems));
    });
  }
  std::string remoting() const { return frames.address().to_string(); }
  std::string grpc() const { return calls.address().to_string(); }
  bool serves() const { return probe::RemotingClient(remoting()).call({.body = Bytes("hi")}).body.view() == "hi"; }

  Mailbox problems;
  Loop loop;
  Port frames;
  Port calls;
};

std::string random_bytes(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

std::string output_of(Http2& session) {
  std::string written;
  for (auto bytes = session.next_output(); !bytes.empty(); bytes = session.next_output()) {
    written += bytes;
  }
  return written;
}

// What a client writes to open calls with these headers, and to send the same bytes on each.
std::string grpc_calls(int count, std::string_view bytes, wire::Metadata headers = {}) {
  headers.insert(headers.begin(), {{":method", "POST"}, {":path", "/Echo"}, {"content-type", "application/grpc"}});
  Http2 client(Http2::Side::client);
  // Without the server's settings it would open only a hundred.
  client.receive(Http2(Http2::Side::server).next_output());
  for (int call = 0; call < count; ++call) {
    client.write(client.request(headers), bytes);
  }
  return output_of(client);
}

TEST(Reassembler, GivesTheSameUnitsHoweverTheBytesArrive) {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> sent(random() % 20);
    std::string stream;
    for (std::string& unit : sent) {
      wire::append_grpc_message(unit, random_bytes(random, random() % 3 == 0 ? 0 : random() % 300));
      stream += unit;
    }
    Reassembler reassembler(wire::grpc_message_size);
    std::vector<std::string> received;
    for (size_t start = 0, size = 0; start < stream.size(); start += size) {
      size = 1 + random() % (round % 2 == 0 ? 4 : 700);
      std::string_view piece = std::string_view(stream).substr(start, size);
      while (const auto unit = reassembler.take(piece)) {
        received.emplace_back(unit->view());
      }
    }
    ASSERT_EQ(received, sent) << "round " << round;
  }
}

TEST(Http2, TakesAGoAwayThatNamesTheSendersOwnStreamForAGoodbye) {
  const std::string settings = "\0\0\0\4\0\0\0\0\0"s;
  const std::string go_away_after_stream_3 = "\0\0\10\7\0\0\0\0\0\0\0\0\3\0\0\0\0"s;
  Http2 server(Http2::Side::server);
  server.receive("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + go_away_after_stream_3);
  EXPECT_TRUE(server.has_heard_go_away());
  EXPECT_EQ(server.next_event().value_or(Http2::Event{}).kind, Http2::Event::Kind::go_away);
  EXPECT_FALSE(server.next_event().has_value());
}

TEST(Transport, CarriesBothProtocolsPlainAndOverVerifiedTlsOnOnePort) {
  std::mt19937 random(1);
  const std::string large = random_bytes(random, size_t{3} << 20U);
  for (const char* host : {"127.0.0.1", "::1"}) {
    const EchoServer server({}, host);
    for (const bool tls : {false, true}) {
      const probe::Options options{.tls = tls, .authority_pem = authority_pem()};
      EXPECT_TRUE(probe::RemotingClient(server.remoting(), options).call({.body = Bytes(large)}).body.view() == large);
      probe::GrpcClient client(server.grpc(), options);
      const probe::GrpcResult result = client.finish(client.begin_bytes("Echo", large));
      ASSERT_EQ(result.messages.size(), 1);
      EXPECT_TRUE(result.messages[0].view() == large);
      EXPECT_EQ(result.grpc_status, 5);
      EXPECT_EQ(result.grpc_message, "50%25 d%C3%A9j%C3%A0%0A");
    }
  }
}

TEST(Transport, AStoppedPortRefusesButStaysOurs) {
  EchoServer server;
  const Address vip{"127.0.0.1", static_cast<uint16_t>(server.frames.address().port - 2)};
  EXPECT_EQ(probe::RemotingClient(vip.to_string()).call({}).code, 0);
  for (int round = 0; round < 2; ++round) {
    server.loop.call([&] { server.frames.stop(); });
    for (const Address& address : {server.frames.address(), vip}) {
      EXPECT_EQ(probe::failure_of([&] { probe::Connection{address.to_string()}; }), Kind::refused);
      EXPECT_THAT([&] { Port(server.loop, address); },
                  testing::ThrowsMessage<UserError>(HasSubstr(address.to_string() + ": Address already in use")));
    }
    server.loop.call([&] { server.listen_for_frames(); });
    EXPECT_TRUE(server.serves());
  }
}

TEST(Transport, RefusesBytesThatAreNoRequest) {
  struct Case {
    bool grpc;
    std::string bytes;
    const char* reason;
  };
  const std::string bomb = wire::compress(wire::Codec::zstd, std::string(wire::max_inflated_bytes + 1, '\0'));
  std::string compressed_message = "\1";
  wire::append_sized<uint32_t>(compressed_message, bomb);
  const std::string preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
  for (const Case& bad : std::vector<Case>{{false, "GET / HTTP/1.1\r\n\r\n", "a frame cannot be"},
                                           {false, "\x7F\xFF\xFF\xFF-"s, "the limit is 16777216"},
                                           {false, "\0\0\0\x06\0\0\0\x02{]"s, "not JSON"},
                                           {false, "\x16 is not how TLS goes on", "TLS"},
                                           {true, "GET / HTTP/1.1\r\n\r\n", "HTTP/2"},
                                           {true, grpc_calls(1, "\0\x7F\xFF\xFF\xFF-"s), "a message cannot be"},
                                           {true, grpc_calls(1, compressed_message), "more than 64 MiB"},
                                           {true, preface + "\xFF\xFF\xFF\0\0\0\0\0\x01"s, "HTTP/2"}}) {
    EchoServer server;
    probe::Connection peer(bad.grpc ? server.grpc() : server.remoting());
    peer.write(bad.bytes);
    peer.read_to_end();
    EXPECT_THAT(server.problems.first(), HasSubstr(bad.reason));
    EXPECT_TRUE(server.serves());
  }
}

TEST(Transport, RefusesAPeerThatStallsInsideARequestButNotAnIdleOne) {
  for (const auto& [grpc, start] : {std::pair{false, "\0\0\1\0\0"s}, {false, "\x16\3\1"s}, {true, "PRI * "s}}) {
    EchoServer server({.patience = 50ms});
    probe::RemotingClient idle(server.remoting());
    idle.call({});
    probe::Connection slow(grpc ? server.grpc() : server.remoting());
    slow.write(start);
    slow.read_to_end();
    EXPECT_THAT(server.problems.first(), HasSubstr("began a request and then sent less than 1 KiB"));
    EXPECT_EQ(idle.call({}).code, 0);
  }
}

TEST(Transport, RefusesAPeerThatDripsItsRequest) {
  EchoServer server({.patience = 100ms});
  probe::Connection slow(server.remoting());
  slow.write("\0\1\0\0"s);
  const auto drip = [&] {
    for (int sent = 0; sent < 1000; ++sent) {
      slow.write("x");
      std::this_thread::sleep_for(10ms);
    }
  };
  EXPECT_EQ(probe::failure_of(drip), Kind::reset);
  EXPECT_THAT(server.problems.first(), HasSubstr("sent less than 1 KiB"));
  EXPECT_TRUE(server.serves());
}

TEST(Transport, RefusesAGrpcPeerThatNeverOpensItsWindow) {
  EchoServer server({.buffered_bytes = size_t{1} << 20U});
  std::string message;
  wire::append_grpc_message(message, std::string(10'000, 'x'));
  Http2 deaf(Http2::Side::client);
  const int32_t stream = deaf.request({{":path", "/Echo"}, {"content-type", "application/grpc"}});
  // It hears what a server says first, which lets it send, and none of the replies.
  Http2 greeter(Http2::Side::server);
  deaf.receive(output_of(greeter));
  std::string requests = output_of(deaf);
  const std::string no_window = "\0\0\6\4\0\0\0\0\0\0\4\0\0\0\0"s;
  for (int count = 0; count < 200; ++count) {
    deaf.write(stream, message);
  }
  requests += no_window + output_of(deaf);
  probe::Connection peer(server.grpc());
  probe::failure_of([&] { peer.write(requests); });
  EXPECT_THAT(server.problems.first(), HasSubstr("unread replies hold"));
  EXPECT_TRUE(server.serves());
}

TEST(Transport, RefusesAPeerThatNeverReads) {
  const auto expect_refusal = [](const Limits& limits, const char* reason) {
    EchoServer server(limits);
    probe::Connection deaf(server.remoting());
    std::string requests;
    for (int i = 0; i < 40; ++i) {
      requests += wire::encode_frame(wire::Frame().set("size", 1 << 20));
    }
    deaf.write(requests);
    EXPECT_THAT(server.problems.first(), HasSubstr(reason));
    EXPECT_TRUE(server.serves());
  };
  expect_refusal({.buffered_bytes = size_t{4} << 20U}, "unread replies hold");
  expect_refusal({.patience = 200ms}, "read less than 1 KiB");
}

TEST(Transport, RefusesHeadersThatInflate) {
  const wire::Metadata repeated(20, {"x-filler", std::string(2500, 'x')});
  Http2 burst(Http2::Side::server);
  burst.receive(grpc_calls(1000, {}, repeated));
  const auto take_events = [&] {
    while (burst.next_event()) {
    }
  };
  EXPECT_THAT(take_events, testing::ThrowsMessage<DecodeError>(HasSubstr("inflate to more than")));

  EchoServer server({.buffered_bytes = size_t{1} << 20U});
  probe::Connection hoarder(server.grpc());
  hoarder.write(grpc_calls(50, {}, repeated));
  EXPECT_THAT(server.problems.first(), HasSubstr("unread replies hold"));
  EXPECT_TRUE(server.serves());
}

TEST(Transport, OutlivesAnExceptionInAHandler) {
  EchoServer server;
  EXPECT_EQ(probe::failure_of([&] { probe::RemotingClient(server.remoting()).call(wire::Frame().set("throw", 1)); }),
            Kind::closed);
  EXPECT_EQ(server.problems.first(), "the handler broke");
  EXPECT_TRUE(server.serves());
}

std::set<int> open_descriptors() {
  std::set<int> descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    descriptors.insert(std::stoi(entry.path().filename()));
  }
  std::erase_if(descriptors, [](int descriptor) { return fcntl(descriptor, F_GETFD) < 0; });
  return descriptors;
}

TEST(Transport, EveryDescriptorIsCloseOnExecAndNoneIsLeft) {
  EXPECT_TRUE(EchoServer().serves());
  const std::set<int> before = open_descriptors();
  {
    const EchoServer server;
    probe::RemotingClient client(server.remoting());
    client.call({});
    for (const int descriptor : open_descriptors()) {
      EXPECT_TRUE(before.contains(descriptor) || (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0) << descriptor;
    }
  }
  EXPECT_EQ(open_descriptors(), before);
}

TEST(Transport, TurnsAwayNewPeersWhenDescriptorsRunOutAndServesTheOld) {
  EchoServer server;
  probe::RemotingClient earlier(server.remoting());
  earlier.call({});
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const int last_free = dup(0);
  close(last_free);
  const rlimit tight{.rlim_cur = static_cast<rlim_t>(last_free) + 1, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &tight);
  const auto failure = probe::failure_of([&] { probe::Connection(server.remoting()).read(); });
  const int32_t code = earlier.call({}).code;
  setrlimit(RLIMIT_NOFILE, &usual);

  EXPECT_EQ(failure, Kind::closed);
  EXPECT_EQ(code, 0);
  EXPECT_THAT(server.problems.first(), HasSubstr("no file descriptors left"));
  EXPECT_TRUE(server.serves());
}

}  // namespace
}  // namespace rmqconform::net
