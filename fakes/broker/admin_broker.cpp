// A broker's settings (25, 26) and figures (28, 315).
// Differences: only the settings that the fake has are listed, and only brokerPermission can be changed; rates,
// latencies and thread pools are not measured, and are given as 0.
#include <fmt/core.h>

#include "base/text.hpp"
#include "fakes/broker/attributes.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {

Answer broker_config(Request& request) {
  const Node& node = request.node;
  const model::Settings& settings = request.broker.model.settings;
  wire::Frame answer = request.success();
  answer.body = Bytes(fmt::format(
      "autoCreateSubscriptionGroup={}\nautoCreateTopicEnable={}\nbrokerClusterName={}\n"
      "brokerIP1={}\nbrokerId={}\nbrokerName={}\nbrokerPermission={}\nbrokerRole={}\ndefaultTopicQueueNums=8\n"
      "enableLmq=true\nenableMultiDispatch=true\nenablePropertyFilter=true\nflushDiskType=ASYNC_FLUSH\nlistenPort={}\n"
      "maxMessageSize={}\nmessageDelayLevel=1s 5s 10s 30s 1m 2m 3m 4m 5m 6m 7m 8m 9m 10m 20m 30m 1h 2h\n"
      "recallMessageEnable=true\nslaveReadEnable=true\ntimerMaxDelaySec=259200\ntimerWheelEnable=true\n"
      "transactionCheckMax=15\nuseServerSideResetOffset=true\n",
      settings.auto_create_groups, settings.auto_create_topics, settings.cluster_name, node.address().host, node.id,
      request.broker.name, request.broker.permission, node.is_slave() ? "SLAVE" : "ASYNC_MASTER", node.address().port,
      settings.limits.max_body_size));
  return answer.set("version", compact(data_version(node.started_ms)));
}

Answer update_broker_config(Request& request) {
  constexpr std::string_view prefix = "brokerPermission=";
  int32_t permission = request.broker.permission;
  for (const std::string_view line : split(request.frame.body.view(), '\n')) {
    const auto bits = line.starts_with(prefix) ? to_integer(line.substr(prefix.size())) : std::nullopt;
    if (!bits) {
      throw model::Refusal(model::Code::not_supported, "only brokerPermission can be changed");
    }
    permission = static_cast<int32_t>(*bits);
  }
  request.broker.permission = permission;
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
  set_all("putTps getFoundTps getMissTps getTotalTps getTransferredTps", "0.0 0.0 0.0");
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
  table["brokerVersionDesc"] = "V5_5_1";
  return request.success(JsonObject{{"table", std::move(table)}});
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

}  // namespace rmqconform::broker
