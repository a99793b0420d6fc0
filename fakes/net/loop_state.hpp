#pragma once

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>
// Keeps the line above first.
#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <optional>
#include <thread>
#include <unordered_set>

#include "fakes/net/loop.hpp"

namespace rmqconform::net {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using Executor = asio::io_context::executor_type;
// Asio's own sockets cannot be made close-on-exec in one step, so we make them and Asio only waits on them.
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

class Socket;

struct Loop::State {
  using ReadBuffer = std::array<char, size_t{256} << 10U>;

  Limits limits;
  std::function<void(std::string_view)> on_error;
  Wiretap* wiretap = nullptr;
  std::unordered_set<Socket*> sockets;
  size_t buffered_bytes = 0;
  // One for all connections, so that an idle one costs no buffer.
  std::unique_ptr<ReadBuffer> read_buffer = std::make_unique_for_overwrite<ReadBuffer>();

  asio::io_context context{1};
  asio::executor_work_guard<Executor> keep_running{context.get_executor()};
  Timer alarm{context};
  std::optional<Clock::time_point> alarm_time;
  std::thread thread;
};

}  // namespace rmqconform::net
