#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/server_version.hpp"
#include "fakes/commands/message_query.hpp"
#include "fakes/commands/needs_fake.hpp"
#include "fakes/journal/journal.hpp"

namespace rmqconform {

namespace net {
class Wiretap;
}

// A real cluster that serves the requests in place of the model.
struct Upstream {
  Address nameserver;
  std::optional<Address> proxy;
  bool allow_remote = false;  // Whether these, and the brokers that the NameServer names, may be on remote hosts.
};

struct ClusterOptions {
  Json description;  // See docs/reference/cluster.md. Null gives one NameServer, broker-a and one proxy.
  bool standard_ports = false;
  std::string listen_host = "127.0.0.1";
  std::string advertised_host;  // The host in routes; by default the one that we listen on.
  // Both by node name. The first fixes a node's port; the second is its whole address in routes, for mapped ports.
  // The remoting port of "proxy" is "proxy-remoting".
  std::map<std::string, uint16_t> ports;
  std::map<std::string, Address> advertised;
  uint64_t seed = 0;
  JournalLimits journal_limits;
  std::optional<Upstream> upstream;
  net::Wiretap* wiretap = nullptr;  // It must outlive the cluster.
  // Gets each of settings_warnings() when it happens, on the cluster's thread.
  std::function<void(const std::string&)> on_settings_warning;
};

// NameServers, brokers and proxies on a thread of their own, listening once the constructor returns. Any thread may
// call any method. Bad descriptions, rules and arguments throw ValueError and change nothing.
class Cluster {
 public:
  explicit Cluster(ClusterOptions options = {});
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // "host:port", several joined by ";".
  std::string nameserver() const;
  std::string proxy() const;           // Empty on 4.9.
  std::string proxy_remoting() const;  // The proxies' ports for remoting clients. Empty in front of a real cluster too.
  std::vector<std::string> brokers() const;

  // Changes or inspects the cluster. Scenario steps, the control API and C++ tests all come through here; the commands
  // are listed in docs/reference/cluster.md.
  Json command(std::string_view name, const Json& arguments = {});

  // What the `messages` command lists. It reads the store in small steps, so traffic goes on meanwhile.
  std::vector<StoredMessage> find_messages(const MessageQuery& query);

  // One sentence for each feature that was used although a stock broker refuses it. Each names the setting.
  std::vector<std::string> settings_warnings();

  // A rule on the client's side of the journal. Returns its id, by which the "faults" command lists its hits.
  std::string add_mutant(const Json& rule);

  // Answers held polls now, and later ones after a short pause, so that clients can close at once.
  void end_polls();

  // Runs `work` on the cluster's thread. No request is served meanwhile, and `work` may call only journal().
  void between_requests(const std::function<void()>& work);
  // Makes each later command run through `wrapper`, between requests. It must call `run`, and return its result.
  using CommandWrapper =
      std::function<Json(std::string_view name, const Json& arguments, const std::function<Json()>& run)>;
  void wrap_commands(CommandWrapper wrapper);

  bool is_in_front_of_real_cluster() const;
  Journal& journal();
  int64_t now_us() const;

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

// What the constructor, command() and add_mutant() would refuse without looking at a cluster's state.
void check_description(const Json& description);
void check_command(std::string_view name, const Json& arguments);
void check_mutant(const Json& rule);
const std::vector<std::string>& command_names();

// The description's `server`.
ServerVersion server_of(const Json& description);
// Each says what the server lacks, as in "RocketMQ 4.9 has no lite topics", or is empty if it lacks nothing. They take
// what the checks above have passed. A fault rule is the command "fault". A capability is one that a scenario requires.
std::string unsupported_description(ServerVersion server, const Json& description);
std::string unsupported_command(ServerVersion server, std::string_view name, const Json& arguments);
std::string unsupported_capability(ServerVersion server, std::string_view capability);
// Sentences that name each key of the description's `settings` that has no effect on the fake.
std::vector<std::string> ignored_settings(const Json& description);

// The PEM certificate that signs the fakes' TLS certificate in this process.
std::string certificate_authority_pem();

}  // namespace rmqconform
