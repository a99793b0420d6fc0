#pragma once

#include <memory>
#include <string>

#include "fakes/net/channel.hpp"
#include "fakes/net/loop_state.hpp"
#include "fakes/net/tls.hpp"

namespace rmqconform::net {

// An accepted or outgoing connection. It is TLS if its peer's first byte begins a handshake.
class Socket final : public Channel, public std::enable_shared_from_this<Socket> {
 public:
  // Takes over `descriptor`.
  Socket(Loop::State& loop, int descriptor, Address client, Address server);
  void record_to(Wiretap* wiretap);
  // If the peer starts with a PROXY protocol header, client() becomes the address in it.
  void allow_proxy_header() { first_bytes_.emplace(); }
  void start(std::shared_ptr<Codec> codec);
  // Whatever cannot leave at once is lost.
  void close_now();

  const Address& client() const override { return client_; }
  const Address& server() const override { return server_; }
  bool uses_tls() const override { return tls_ != nullptr; }
  bool is_open() const override { return open_; }
  void write(std::string_view bytes) override;
  void split(size_t piece_bytes) override;
  void silence() override;
  void close() override;
  void reset() override;
  void flush_soon() override;

 private:
  size_t unsent_bytes() const { return output_.size() - sent_ + plain_output_.size(); }
  bool backed_up() const { return unsent_bytes() > loop_.limits.unsent_bytes; }
  bool is_stalled() const;

  void await_input();
  void read();
  void decode_first(std::string_view bytes);
  void decode(std::string_view bytes);
  void deliver(std::string_view plain);
  // A large reply leaves at once, without a copy. Returns what the kernel did not take.
  std::string_view send_early(std::string_view bytes);
  void gather_output();
  void flush();
  void send_output();
  void resume_sending(boost::system::error_code cancelled);
  void account();
  void watch();
  void report_refusal(std::string_view reason);
  void refuse(std::string_view reason);
  void announce_close(bool by_client);
  void release(bool by_client);

  Loop::State& loop_;
  Descriptor descriptor_;
  Address client_;
  Address server_;
  std::shared_ptr<Codec> codec_;
  std::unique_ptr<TlsSession> tls_;
  Wiretap* wiretap_ = nullptr;

  std::optional<std::string> first_bytes_;  // Set while they may be a PROXY protocol header.
  bool has_input_ = false;
  std::string plain_output_;  // Waiting to be encrypted.
  std::string output_;
  size_t sent_ = 0;  // Of output_.
  size_t piece_bytes_ = 0;
  size_t pauses_left_ = 0;
  Timer piece_timer_;

  size_t accounted_bytes_ = 0;
  size_t progress_bytes_ = 0;
  std::optional<Clock::time_point> stalled_since_;
  Timer watchdog_;

  bool open_ = true;
  bool heard_ = false;
  bool silent_ = false;
  bool flush_due_ = false;
  bool awaiting_input_ = false;
  bool awaiting_output_ = false;
  bool watching_ = false;
};

}  // namespace rmqconform::net
