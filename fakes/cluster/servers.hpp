#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "fakes/faults/tap.hpp"
#include "fakes/net/port.hpp"

namespace rmqconform {

// A cluster's nodes with their ports, and the commands that concern them. Once the loop has started, all but nodes()
// run on it.
class Servers {
 public:
  // Binds every port. Throws UserError.
  Servers(net::Loop& loop, std::vector<wire::Node> nodes, const ClusterOptions& options);

  const std::vector<wire::Node>& nodes() const { return nodes_; }
  JsonArray list() const;
  JsonArray connections() const;

  void start_all(faults::Tap& tap);
  void stop_listening();
  // Each takes a command's arguments, and throws ValueError at an unknown node before it changes anything.
  void start(const Json& arguments, faults::Tap& tap);
  void stop(const Json& arguments, faults::Tap& tap);
  void black_hole(const Json& arguments, faults::Tap& tap) const;

 private:
  struct Ports {
    std::unique_ptr<net::Port> main;
    std::unique_ptr<net::Port> remoting;  // Only a proxy has one.
    void stop() const;
  };

  std::vector<size_t> named_in(const Json& arguments) const;
  void listen(size_t index, faults::Tap& tap);
  template <class Observer>
  std::shared_ptr<Observer> remembered(std::shared_ptr<Observer> observer);

  std::vector<wire::Node> nodes_;
  std::vector<Ports> ports_;  // By the index of the node.
  std::vector<std::weak_ptr<faults::Session>> sessions_;
};

}  // namespace rmqconform
