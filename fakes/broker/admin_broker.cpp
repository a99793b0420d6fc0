// A broker's settings (25, 26), its figures (28, 315) and its cleaning (306, 316).
// Differences: only the settings that the fake follows are listed and changed, and a change holds at once; rates,
// latencies and thread pools are not measured, and are given as 0.
#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/java_properties.hpp"
#include "base/text.hpp"
#include "fakes/broker/attributes.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

Answer broker_config(Request& request) {
  const Node& node = request.node;
  std::string lines = fmt::format(
      "brokerClusterName={}\nbrokerIP1={}\nbrokerId={}\nbrokerName={}\nbrokerRole={}\nflushDiskType=ASYNC_"
      "FLUSH\nlistenPort={}\n",
      request.broker.model.settings.cluster_name, node.address().host, node.id, request.broker.name,
      node.is_slave() ? "SLAVE" : "ASYNC_MASTER", node.address().port);
  for (const auto& [key, value] : request.broker.settings.list(request.dialect().server)) {
    lines += fmt::format("{}={}\n", key, value);
  }
  wire::Frame answer = request.success();
  answer.body = Bytes(std::move(lines));
  return answer.set("version", compact(data_version(request, node.started_ms)));
}

// Like the real broker, this passes over a key or a value that it cannot use.
Answer update_broker_config(Request& request) {
  model::Broker& broker = request.broker;
  const std::vector<JavaProperty> changes = parse_java_properties(request.frame.body.view());
  for (const JavaProperty& change : changes) {
    if (change.key == "brokerConfigPath" || change.key == "rocketmqHome" || change.key == "configBlackList") {
      throw model::Refusal(model::Code::no_permission, "Can not update config in black list.");
    }
  }
  for (const JavaProperty& change : changes) {
    try {
      if (!broker.settings.set(request.dialect().server, change.key, change.value)) {
        broker.model.warn_once(
            fmt::format("a client changed the broker setting {:.100}, which the fake ignores", valid_utf8(change.key)));
      }
    } catch (const UserError&) {
      broker.model.warn_once(
          fmt::format("a client gave the broker setting {} a bad value, which the fake ignores", change.key));
    }
  }
  broker.apply_settings();
  return request.success();
}

// A deleted topic's messages go with it, and no file expires, so there is never anything to clean.
Answer clean_store(Request& request) {
  return request.success();
}

Answer broker_status(Request& request) {
  const model::Store& store = request.broker.store;
  JsonObject table;
  const auto set_all = [&](std::string_view keys, const std::string& value) {
    for (const std::string_view key : split(keys, ' ')) {
      table[key] = value;
    }
  };
  set_all(
      "msgPutTotalYesterdayMorning msgPutTotalTodayMorning msgGetTotalYesterdayMorning msgGetTotalTodayMorning "
      "msgGetTotalTodayNow dispatchBehindBytes dispatchMaxBuffer pageCacheLockTimeMills putMessageFailedTimes "
      "putMessageEntireTimeMax getMessageEntireTimeMax startAcceptSendRequestTimeStamp timerReadBehind "
      "timerOffsetBehind timerCongestNum EndTransactionQueueSize EndTransactionThreadPoolQueueCapacity",
      "0");
  for (const char* pool : {"send", "pull", "litePull", "query", "ack"}) {
    set_all(fmt::format("{0}ThreadPoolQueueSize {0}ThreadPoolQueueCapacity {0}ThreadPoolQueueHeadWaitTimeMills", pool),
            "0");
  }
  set_all("timerEnqueueTps timerDequeueTps putLatency99 putLatency999", "0.0");
  set_all(fmt::format("putTps getFoundTps getMissTps getTotalTps {}", request.dialect().transferred_rate_key),
          "0.0 0.0 0.0");
  set_all("msgPutTotalTodayNow putMessageTimesTotal", std::to_string(store.appended()));
  set_all("commitLogMaxOffset putMessageSizeTotal", std::to_string(store.log_end()));
  const auto limit_bytes = static_cast<double>(request.broker.model.settings.limits.store_bytes);
  set_all("commitLogDiskRatio consumeQueueDiskRatio",
          fmt::format("{:.2f}", static_cast<double>(store.used_bytes()) / limit_bytes));
  const model::MessagePtr oldest = store.oldest();
  table["commitLogMinOffset"] = std::to_string(oldest ? oldest->log_offset : store.log_end());
  table["earliestMessageTimeStamp"] = std::to_string(oldest ? oldest->stored_ms : -1);
  table["bootTimestamp"] = std::to_string(request.node.started_ms);
  table["brokerActive"] = request.node.is_slave() ? "false" : "true";
  table["brokerVersionDesc"] = request.dialect().release;
  return request.success(JsonObject{
      {"table",
       request.in_dialect(std::move(table),
                          {"brokerActive", "timerReadBehind", "timerOffsetBehind", "timerCongestNum", "timerEnqueueTps",
                           "timerDequeueTps", "litePullThreadPoolQueueSize", "litePullThreadPoolQueueCapacity",
                           "litePullThreadPoolQueueHeadWaitTimeMills", "ackThreadPoolQueueSize",
                           "ackThreadPoolQueueCapacity", "ackThreadPoolQueueHeadWaitTimeMills"})}});
}

Answer traffic_stats(Request& request) {
  const std::string_view name = request.text("statsName");
  const std::string_view key = request.text("statsKey");
  // The key is a topic, or "TOPIC@GROUP".
  if ((name.starts_with("TOPIC_") || name.starts_with("GROUP_")) &&
      request.broker.find_topic(key.substr(0, key.find('@'))) == nullptr) {
    throw model::Refusal(model::Code::system_error, fmt::format("The stats <{}> <{}> not exist", name, key));
  }
  const JsonObject idle{{"avgpt", 0.0}, {"sum", 0}, {"tps", 0.0}};
  return request.success(JsonObject{{"statsDay", idle}, {"statsHour", idle}, {"statsMinute", idle}});
}

}  // namespace

Handlers admin_broker_handlers() {
  return {
      {wire::code_of("UPDATE_BROKER_CONFIG"), update_broker_config},
      {wire::code_of("GET_BROKER_CONFIG"), broker_config},
      {wire::code_of("GET_BROKER_RUNTIME_INFO"), broker_status},
      {wire::code_of("VIEW_BROKER_STATS_DATA"), traffic_stats},
      {wire::code_of("CLEAN_EXPIRED_CONSUMEQUEUE"), clean_store},
      {wire::code_of("CLEAN_UNUSED_TOPIC"), clean_store},
  };
}

}  // namespace rmqconform::broker
