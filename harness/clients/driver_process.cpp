#include "harness/clients/driver_process.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/clients/driver_lines.hpp"
#include "harness/process/interrupt.hpp"

namespace rmqconform {
namespace {

constexpr size_t shown_bytes = 3000;
constexpr size_t most_unread_bytes = size_t{256} << 20U;

}  // namespace

DriverProcess::DriverProcess(DriverProgram program, std::shared_ptr<ScratchFolder> home,
                             const std::string& authority_pem, std::chrono::milliseconds patience)
    : program_(std::move(program)), home_(std::move(home)) {
  write_file(home_->path() / "ca.pem", authority_pem);
  Launch launch{.command = program_.command,
                .environment = {{"HOME", home_->path()},
                                {"RMQCONFORM_HARNESS", link_.address()},
                                {"RMQCONFORM_CA_FILE", home_->path() / "ca.pem"},
                                // A remoting client with no address at all calls an outside host.
                                {"NAMESRV_ADDR", "127.0.0.1:1"}}};
  // gRPC would send even loopback traffic through a web proxy.
  for (const char* name : {"grpc_proxy", "http_proxy", "https_proxy", "all_proxy"}) {
    launch.environment[name] = launch.environment[upper(name)] = std::nullopt;
  }
  child_ = std::make_unique<Child>(launch);
  try {
    greet(patience);
  } catch (...) {
    stop();
    throw;
  }
}

DriverProcess::~DriverProcess() {
  stop();
}

void DriverProcess::stop() {
  break_down({"it was stopped"});
  for (std::thread* thread : {&reader_, &writer_}) {
    if (thread->joinable()) {
      thread->join();
    }
  }
}

void DriverProcess::greet(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!interrupted()) {
    if (!reader_.joinable() && link_.accept()) {
      reader_ = std::thread([this] { read_lines(); });
      writer_ = std::thread([this] { write_lines(); });
    } else if (const auto status = child_->wait_for({}); status && !reader_.joinable()) {
      break_down({fmt::format("it exited with status {}", *status)});
    } else if (std::chrono::steady_clock::now() > deadline) {
      break_down({fmt::format("it did not send hello within {} s", patience.count() / 1000)});
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, reader_.joinable() ? interrupt_poll : 0 * interrupt_poll,
                      [&] { return greeted_ || breakdown_; });
    if (greeted_) {
      return;
    }
    if (breakdown_) {
      throw UserError(fmt::format("the driver did not start: {}\n{}", breakdown_->cause, output(shown_bytes)));
    }
  }
  throw Interrupted();
}

void DriverProcess::read_lines() {
  constexpr size_t shown_line = 120;
  std::optional<std::string> line;
  try {
    while ((line = link_.read_line()) && !breakdown()) {
      dispatch(parse_json(valid_utf8(*line)));
    }
    if (const std::lock_guard lock(mutex_); is_exiting_) {
      return;
    }
    // The connection closes a moment before the exit status is there.
    const auto status = breakdown() ? std::nullopt : child_->wait_for(std::chrono::seconds(2));
    break_down({status ? fmt::format("it exited with status {}", *status) : "it closed its connection"});
  } catch (const std::exception& error) {
    break_down(
        {fmt::format("it broke the protocol: {}, in `{}`", error.what(), line.value_or("").substr(0, shown_line)),
         true});
  }
}

void DriverProcess::dispatch(const Json& line) {
  std::unique_lock lock(mutex_);
  ++lines_read_;
  changed_.notify_all();
  if (!greeted_) {
    hello_ = read_hello(line);
    pid_ = static_cast<pid_t>(integer(member(line, "hello"), "pid"));
    greeted_ = true;
    return;
  }
  const bool is_own_fault = has(line, "driver_error") && !has(line, "id");
  const auto client = clients_.find(text(line, "client"));
  const auto call = calls_.find(integer(line, "id"));
  if (is_own_fault && client == clients_.end()) {
    lock.unlock();
    break_down({"its own code failed: " + text(line, "driver_error"), true});
  } else if ((is_own_fault || has(line, "callback")) && client != clients_.end()) {
    lock.unlock();
    client->second(read_callback(line));
  } else if (!has(line, "callback") && call != calls_.end()) {
    lock.unlock();
    call->second(read_call_answer(line));
  } else if (!has(line, "callback") && integer(line, "id") > 0 && integer(line, "id") <= last_id_) {
    lag_meter_.end_ping(std::chrono::steady_clock::now());
  } else {
    throw DecodeError("it named a call or client that does not exist");
  }
}

// On a thread of its own, so that a driver that stops reading blocks nobody.
void DriverProcess::write_lines() {
  std::unique_lock lock(mutex_);
  while (!breakdown_) {
    changed_.wait(lock, [&] { return breakdown_ || !outgoing_.empty(); });
    const std::string lines = std::exchange(outgoing_, {});
    lock.unlock();
    link_.write(lines);
    lock.lock();
  }
}

void DriverProcess::send(const Json& line) {
  const std::string bytes = compact(line) + '\n';
  std::unique_lock lock(mutex_);
  outgoing_ += bytes;
  changed_.notify_all();
  if (outgoing_.size() > most_unread_bytes) {
    outgoing_.clear();
    lock.unlock();
    break_down({"it stopped reading its connection", true});
  }
}

void DriverProcess::break_down(Breakdown breakdown) {
  const std::lock_guard lock(mutex_);
  if (!breakdown_) {
    breakdown_ = std::move(breakdown);
  }
  child_->kill();
  changed_.notify_all();
}

std::string DriverProcess::add_client(std::function<void(const Callback&)> on_callback) {
  const std::lock_guard lock(mutex_);
  return clients_.emplace(fmt::format("c{}", clients_.size() + 1), std::move(on_callback)).first->first;
}

// Only the pings that measure lag have no handler.
void DriverProcess::call(JsonObject request, std::function<void(const CallAnswer&)> on_answer) {
  {
    const std::lock_guard lock(mutex_);
    request["id"] = ++last_id_;
    if (on_answer) {
      calls_.emplace(last_id_, std::move(on_answer));
    }
  }
  request.emplace("client", "");
  send(request);
}

void DriverProcess::answer(int64_t callback, JsonObject outcome) {
  outcome["answer"] = callback;
  send(outcome);
}

void DriverProcess::measure_lag() {
  if (lag_meter_.begin_ping(std::chrono::steady_clock::now())) {
    call({{"call", "ping"}}, nullptr);
  }
}

std::optional<ProcessUsage> DriverProcess::usage() const {
  return read_usage(pid_, "RMQCONFORM_HARNESS=" + link_.address());
}

void DriverProcess::ask_to_exit() {
  {
    const std::lock_guard lock(mutex_);
    is_exiting_ = true;
  }
  call({{"call", "exit"}}, [](const CallAnswer&) {});
}

void DriverProcess::check_alive(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::unique_lock lock(mutex_);
  const uint64_t lines_before = lines_read_;
  lock.unlock();
  call({{"call", "ping"}}, [](const CallAnswer&) {});
  lock.lock();
  while (!changed_.wait_for(lock, interrupt_poll,
                            [&] { return breakdown_ || lines_read_ > lines_before || interrupted(); })) {
    if (std::chrono::steady_clock::now() > deadline) {
      lock.unlock();
      break_down({"it froze: the whole process stopped answering"});
      return;
    }
  }
}

std::optional<Breakdown> DriverProcess::breakdown() const {
  const std::lock_guard lock(mutex_);
  return breakdown_;
}

}  // namespace rmqconform
