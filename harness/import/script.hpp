#pragma once

#include "harness/import/departures.hpp"

namespace rmqconform::import {

// The steps that make any client do what the captured ones did, and the checks that they happened.
class Script {
 public:
  Script(const Plot& plot, const Departures& departures);

  JsonArray steps;
  JsonArray checks;

 private:
  using Ids = std::vector<std::string>;

  struct Part {
    bool is_started = false;
    bool may_be_down = false;  // It started while a topic of its had no route.
    bool is_recovering = false;
    bool has_news_to_commit = false;
    bool has_closed = false;
    Ids gets;  // Every message that the capture shows it receiving.
    Ids awaited;
    Ids acked;
    Ids came_again;
    std::map<std::string, int64_t> failures;  // How often its listener failed each message.
    std::map<std::string, int> repeats;       // Of each lite topic's changes and each message's renewals.
    std::map<std::string, bool> lite_topics;  // Whether it is subscribed to each that it has named.
  };
  struct Route {
    bool exists;
    std::string type;
    int changes = 0;
    bool was_missed = false;
  };

  void learn_parts();
  void play(const Json& beat);
  void finish();
  void add(JsonObject step);
  void call(const Actor& actor, JsonObject step);
  void start(const Actor& actor);
  JsonObject start_step(const Actor& actor) const;
  bool has_routes(const Actor& actor) const;

  void play_route(const Json& beat);
  void play_send(const Json& beat);
  JsonObject shortened(const std::string& id, const std::string& usual_topic) const;

  // In script_consumers.cpp.
  void inject(const Ids& ids);
  void play_lite_sync(const Actor& actor, const Json& beat);
  void subscribe_lite(const Actor& actor, const std::string& lite_topic, bool subscribed);
  void play_delivery(const Actor& actor, const Json& beat);
  void await(const Actor& actor, JsonObject pattern, size_t count);
  void play_settlement(const Actor& actor, const Json& beat);
  void finish_consumer(const Actor& actor);

  // Long enough for a client's 30 s route refresh and the rebalance after it.
  static constexpr int64_t patience_ms = 55'000;

  const Plot& plot_;
  const Departures& departures_;
  std::map<std::string, Part> parts_;
  std::map<std::string, Route> routes_;
  std::set<std::string> stored_;
  std::map<std::string, std::string> resolutions_;
  std::string check_back_;
  size_t granted_sends_ = 0;
  Ids last_acks_;  // Those of the last step, if it is an ack.
};

}  // namespace rmqconform::import
