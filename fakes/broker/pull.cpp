// PULL_MESSAGE (11) and LITE_PULL_MESSAGE (361).
// Differences: a held pull is answered as soon as its queue grows or its offset is reset, also when nothing new matches
// its filter (the real broker takes up to 5 s for that); and a slave serves pulls as its master does.
#include <fmt/core.h>

#include <utility>

#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

namespace pull_flag {
constexpr int64_t commit = 1;
constexpr int64_t may_hold = 2;
constexpr int64_t has_subscription = 4;
}  // namespace pull_flag

namespace pull_code {
constexpr int32_t found = 0;
constexpr int32_t nothing_new = 19;
constexpr int32_t nothing_matched = 20;
constexpr int32_t offset_moved = 21;
}  // namespace pull_code

enum class Forbidder : uint8_t { broker = 1, group = 2, topic = 3, broadcast = 4 };

// A refusal whose reply also says what forbids the pull.
struct Forbidden : model::Refusal {
  Forbidden(Forbidder by, const std::string& remark) : Refusal(model::Code::no_permission, remark), forbidder(by) {}
  Forbidder forbidder;
};

class Pull {
 public:
  explicit Pull(const Request& request)
      : request_(request),
        broker_(request.broker),
        group_(request.text("consumerGroup")),
        topic_(request.text("topic")),
        queue_id_(request.small_number("queueId")),
        offset_(request.number("queueOffset")),
        flags_(request.number("sysFlag")) {}

  // A held pull is checked and read again when it wakes, but commits only when it arrives.
  wire::Frame answer(bool has_just_arrived) {
    try {
      check_access();
      wire::Frame reply = read(filter());
      if (has_just_arrived && (flags_ & pull_flag::commit) != 0) {
        broker_.store.commit(group_, topic_, queue_id_, request_.number("commitOffset"));
      }
      return reply;
    } catch (const Forbidden& forbidden) {
      wire::Frame reply = request_.refusal(forbidden);
      return request_.dialect().has_fields_of_5 ? reply.set("forbiddenType", static_cast<int64_t>(forbidden.forbidder))
                                                : reply;
    } catch (const model::Refusal& refused) {
      return request_.refusal(refused);
    }
  }

  bool may_hold() const { return (flags_ & pull_flag::may_hold) != 0; }
  int32_t queue_id() const { return queue_id_; }
  std::string stored_topic() const {
    const std::string_view lite_topic = request_.frame.get("liteTopic");
    return lite_topic.empty() ? std::string(topic_) : model::lite_queue_name(topic_, lite_topic);
  }

 private:
  void check_access() {
    if (request_.node.is_slave() && request_.dialect().slaves_refuse_as_busy &&
        !broker_.may_use(&model::BrokerSettings::slave_reads, "a pull from a slave")) {
      throw model::Refusal(model::Code::system_busy, rejected_remark);
    }
    if (!model::permission::readable(broker_.settings.permission)) {
      throw Forbidden(Forbidder::broker,
                      fmt::format("the broker[{}] pulling message is forbidden", broker_.store_host().host));
    }
    group_config_ = broker_.find_or_create_group(group_);
    if (group_config_ == nullptr) {
      throw model::Refusal(model::Code::group_not_exist,
                           fmt::format("subscription group [{}] does not exist, {}", group_, model::see_faq));
    }
    if (!group_config_->consume_enabled) {
      throw Forbidden(Forbidder::group, fmt::format("subscription group no permission, {}", group_));
    }
    topic_config_ = broker_.find_topic(topic_);
    if (topic_config_ == nullptr) {
      throw model::Refusal(model::Code::topic_not_exist,
                           fmt::format("topic[{}] not exist, apply first please! {}", topic_, model::see_faq));
    }
    if (!model::permission::readable(topic_config_->permission)) {
      throw Forbidden(Forbidder::topic, fmt::format("the topic[{}] pulling message is forbidden", topic_));
    }
    if (queue_id_ < 0 || queue_id_ >= topic_config_->read_queues) {
      throw model::Refusal(
          model::Code::invalid_parameter,
          fmt::format("queueId[{}] is illegal, topic:[{}] topicConfig.readQueueNums:[{}] consumer:[/{}]", queue_id_,
                      topic_, topic_config_->read_queues, request_.peer->address().to_string()));
    }
  }

  model::Filter filter() const {
    if ((flags_ & pull_flag::has_subscription) == 0) {
      return filter_from_heartbeat();
    }
    const std::string_view type = request_.frame.get("expressionType");
    const std::string_view expression = request_.frame.get("subscription");
    require_filter_type(broker_, type);
    try {
      return compile_filter(type, expression);
    } catch (const model::Refusal&) {
      if (type == "SQL92" && !expression.empty()) {
        return {};  // The real broker then filters nothing.
      }
      throw model::Refusal(model::Code::subscription_parse_failed, "parse the consumer's subscription failed");
    }
  }

  const model::Filter& filter_from_heartbeat() const {
    const ConsumerGroup* consumers = request_.node.clients.consumers(group_);
    if (consumers == nullptr) {
      throw model::Refusal(model::Code::subscription_not_exist, "the consumer's group info not exist" + model::see_faq);
    }
    if (consumers->is_broadcast() && !group_config_->broadcast_enabled) {
      throw Forbidden(Forbidder::broadcast,
                      fmt::format("the consumer group[{}] can not consume by broadcast way", group_));
    }
    const Subscription* subscription = model::find_named(consumers->subscriptions, topic_);
    if (subscription == nullptr) {
      throw model::Refusal(model::Code::subscription_not_exist,
                           "the consumer's subscription not exist" + model::see_faq);
    }
    if (subscription->version < request_.frame.number("subVersion")) {
      throw model::Refusal(model::Code::subscription_not_latest, "the consumer's subscription not latest");
    }
    if (!subscription->filter) {
      throw model::Refusal(model::Code::filter_data_not_exist,
                           "The broker's consumer filter data is not exist!Your expression may be wrong!");
    }
    require_filter_type(broker_, subscription->type);
    return *subscription->filter;
  }

  wire::Frame read(const model::Filter& filter) {
    // The admin tools only look, so messages are not kept for them.
    model::Progress unrecorded;
    model::Progress& progress =
        group_ == "TOOLS_CONSUMER" ? unrecorded : broker_.store.progress(group_, topic_, queue_id_);
    const model::Queue& queue = broker_.store.queue(stored_topic(), queue_id_);
    const auto outcome = [&](int32_t code, const char* remark, int64_t next_offset, wire::Frame reply) {
      reply.code = code;
      reply.remark = remark;
      reply.set("nextBeginOffset", next_offset)
          .set("minOffset", queue.min_offset())
          .set("maxOffset", queue.max_offset());
      reply.set("suggestWhichBrokerId", int64_t{0});
      if (request_.dialect().has_fields_of_5) {
        reply.set("topicSysFlag", topic_config_->sys_flag).set("groupSysFlag", group_config_->sys_flag);
      }
      progress.pulled = next_offset;
      return reply;
    };
    if (const auto reset_to = std::exchange(progress.reset_to, std::nullopt)) {
      return outcome(pull_code::offset_moved, "OFFSET_RESET", *reset_to, request_.success());
    }
    if (queue.max_offset() == 0) {
      return outcome(offset_ == 0 ? pull_code::nothing_new : pull_code::offset_moved, "NO_MESSAGE_IN_QUEUE", 0,
                     request_.success());
    }
    if (offset_ < queue.min_offset()) {
      return outcome(pull_code::offset_moved, "OFFSET_TOO_SMALL", queue.min_offset(), request_.success());
    }
    if (offset_ == queue.max_offset()) {
      return outcome(pull_code::nothing_new, "OFFSET_OVERFLOW_ONE", offset_, request_.success());
    }
    if (offset_ > queue.max_offset()) {
      return outcome(pull_code::offset_moved, "OFFSET_OVERFLOW_BADLY", queue.max_offset(), request_.success());
    }
    const model::Queue::Read found = queue.read(offset_, request_.number("maxMsgNums"), filter, group_);
    if (found.messages.empty()) {
      return outcome(pull_code::nothing_matched, "NO_MATCHED_MESSAGE", found.next_offset, request_.success());
    }
    return outcome(pull_code::found, "FOUND", found.next_offset, request_.success(found.messages));
  }

  const Request& request_;
  model::Broker& broker_;
  std::string_view group_;
  std::string_view topic_;
  int32_t queue_id_;
  int64_t offset_;
  int64_t flags_;
  const model::GroupConfig* group_config_ = nullptr;
  const model::TopicConfig* topic_config_ = nullptr;
};

Answer pull_messages(Request& request) {
  Pull pull(request);
  wire::Frame answer = pull.answer(true);
  if (answer.find("nextBeginOffset") != nullptr) {
    request.node.clients.note_reader(*request.peer, request.text("topic"));
  }
  if (answer.code != pull_code::nothing_new || !pull.may_hold()) {
    return answer;
  }
  const model::BrokerSettings& settings = request.broker.settings;
  hold(request, {pull.stored_topic()}, pull.queue_id(),
       settings.long_polling ? request.frame.number("suspendTimeoutMillis") : settings.short_poll_ms,
       [](Request& held, bool last_chance) {
         wire::Frame later = Pull(held).answer(false);
         return later.code != pull_code::nothing_new || last_chance ? Answer(std::move(later)) : std::nullopt;
       });
  return std::nullopt;
}

}  // namespace

Handlers pull_handlers() {
  return {
      {wire::code_of("PULL_MESSAGE"), pull_messages},
      {wire::code_of("LITE_PULL_MESSAGE"), pull_messages},
  };
}

}  // namespace rmqconform::broker
