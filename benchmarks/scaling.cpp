// Each case prepares a fresh `serve`, and returns the work to be timed.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/files.hpp"
#include "benchmarks/sections.hpp"
#include "benchmarks/traffic.hpp"
#include "fakes/wire/stored_message.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform::bench {
namespace {

using Work = std::function<void()>;

constexpr size_t many_in_flight = 128;
constexpr size_t matching_one_in = 100;
constexpr std::string_view scaling_setting = R"({
  "title": "For the benchmarks",
  "cluster": {"topics": {"T": {"queues": 1}, "Lite": {"type": "lite"}}, "groups": {"Lite": {"lite_parent": "Lite"}},
              "limits": {"lite_subscription_quota": 100000}, "stock": false,
              "settings": {"enableLmq": true, "enableMultiDispatch": true, "enablePropertyFilter": true}}
})";

void ask_all(const std::string& address, size_t count, const std::function<wire::Frame(size_t)>& request) {
  probe::RemotingClient client(address);
  require(pipeline(client, count, many_in_flight, request) == count, "every request to succeed");
}

void fill(const Server& server, size_t count) {
  ask_all(server.broker, count, [](size_t index) {
    const size_t kind = index % matching_one_in;
    return probe::send_request("T", std::string(100, 'x'), 0, fmt::format("TAGS\x01t{0}\x02kind\x01{0}\x02", kind));
  });
}

Work pulls_with(const Server& server, size_t count, const char* type, const char* expression, size_t matches) {
  fill(server, count);
  return [=, &server] {
    probe::RemotingClient client(server.broker);
    size_t received = 0;
    for (int64_t offset = 0; std::cmp_less(offset, count);) {
      const wire::Frame reply = client.call(
          probe::pull_request("T", "T", offset).set("expressionType", type).set("subscription", expression));
      require(reply.number("nextBeginOffset") > offset, "a pull to move on, not: " + reply.remark);
      offset = reply.number("nextBeginOffset");
      received += wire::decode_stored_messages(reply.body).size();
    }
    require(received == matches, "the messages that match");
  };
}

Work pulls(const Launched& server, size_t count) {
  return pulls_with(server, count, "TAG", "*", count);
}

Work pulls_by_tag(const Launched& server, size_t count) {
  return pulls_with(server, count, "TAG", "t7 || absent", count / matching_one_in);
}

Work pulls_by_sql(const Launched& server, size_t count) {
  return pulls_with(server, count, "SQL92", "kind BETWEEN 5 AND 9 AND TAGS IN ('t7', 't70')", count / matching_one_in);
}

// Every message is invisible at once before the first ack.
Work pops(const Launched& server, size_t count) {
  fill(server, count);
  return [count, &server] {
    constexpr int64_t invisible_ms = 600'000;
    wire::Frame about_queue;
    about_queue.set("consumerGroup", "T").set("topic", "T").set("queueId", int64_t{0});
    wire::Frame pop{.code = 200050, .fields = about_queue.fields};
    pop.set("maxMsgNums", 32)
        .set("invisibleTime", invisible_ms)
        .set("pollTime", int64_t{0})
        .set("initMode", int64_t{0});
    probe::RemotingClient client(server.broker);
    std::vector<std::string> handles;
    while (handles.size() < count) {
      const wire::Frame reply = client.call(pop);
      require(reply.code == 0, "popped messages, not: " + reply.remark);
      handles.insert(handles.end(), wire::decode_stored_messages(reply.body).size(),
                     fmt::format("{} {} {} {} 0 broker-a 0", handles.size(), reply.get("popTime"), invisible_ms,
                                 reply.get("reviveQid")));
    }
    ask_all(server.broker, count, [&](size_t index) {
      wire::Frame ack{.code = 200051, .fields = about_queue.fields};
      return ack.set("extraInfo", handles[index]).set("offset", static_cast<int64_t>(index));
    });
  };
}

Work topics(const Launched& server, size_t count) {
  return [count, &server] {
    const auto name = [](size_t index) { return fmt::format("Topic{}", index); };
    ask_all(server.broker, count, [&](size_t index) { return create_topic_request(name(index)); });
    ask_all(server.nameserver, count, [&](size_t index) { return probe::route_request(name(index)); });
    ask_all(server.broker, count, [&](size_t index) { return probe::send_request(name(index), "one"); });
    ask_all(server.broker, count, [&](size_t index) { return probe::pull_request(name(index), "T"); });
  };
}

template <size_t InFlight>
Work lite_topics(const Launched& server, size_t count) {
  return [count, &server] {
    GrpcTraffic traffic(server.proxy, "Lite", "LITE_SIMPLE_CONSUMER");
    constexpr size_t in_one_round = 1000;
    constexpr ptrdiff_t in_one_subscription = 100;
    JsonArray names;
    for (size_t index = 0; index < count; ++index) {
      names.emplace_back(fmt::format("lite{}", index));
      if (names.size() == in_one_round) {
        traffic.send_to_lite_topics(names, InFlight);
        for (const Json* first = names.begin(); first != names.end(); first += in_one_subscription) {
          traffic.subscribe(JsonArray(first, first + in_one_subscription));
        }
        names.clear();
      }
    }
    require(traffic.receive() == count, "a message from each lite topic");
  };
}

Work connections(const Launched& server, size_t count) {
  return [count, &server] {
    std::deque<probe::RemotingClient> clients;
    for (size_t index = 0; index < count; ++index) {
      const std::string name = fmt::format("consumer{}", index);
      clients.emplace_back(server.broker).call(probe::consumer_heartbeat(name, name, "T"));
    }
    for (int64_t offset = 0; offset < 10; ++offset) {
      int32_t opaque = 0;
      for (size_t index = 0; index < count; ++index) {
        opaque = clients[index].send(probe::pull_request("T", fmt::format("consumer{}", index), offset, 0, 15'000));
      }
      fill(server, 1);
      for (probe::RemotingClient& client : clients) {
        require(client.reply_to(opaque).code == 0, "a message on every connection");
      }
    }
  };
}

Work fault_rules(const Launched& server, size_t count) {
  constexpr std::array fields = {"topic", "tag", "body", "message_id", "group"};
  for (size_t index = 0; index < count; ++index) {
    const JsonObject where = {{fields.at(index % fields.size()), fmt::format("other{}", index)}};
    server.post("/faults", JsonObject{{"on", "send"}, {"where", where}, {"do", JsonObject{{"status", "SYSTEM_BUSY"}}}});
  }
  return [&server] { fill(server, 20'000); };
}

Work journal_query(const Launched& server, size_t count, const char* query, size_t matches) {
  fill(server, count);
  return [=, &server] {
    constexpr size_t lines_of_brackets = 2;
    require(std::cmp_equal(std::ranges::count(server.get(query), '\n'), matches + lines_of_brackets),
            "the exchanges that match");
  };
}

Work journal_search(const Launched& server, size_t count) {
  return journal_query(server, count, "/journal?op=send&tag=t7", count / matching_one_in);
}

Work journal_dump(const Launched& server, size_t count) {
  return journal_query(server, count, "/journal", count);
}

struct Case {
  const char* name;
  size_t large;
  Work (*prepare)(const Launched& server, size_t count);
};

constexpr std::array scaling_cases = {
    Case{"Pull N messages", 100'000, pulls},
    Case{"POP N messages, then ack each", 100'000, pops},
    Case{"Pull 1% of N messages by tag", 100'000, pulls_by_tag},
    Case{"Pull 1% of N messages by SQL", 100'000, pulls_by_sql},
    Case{"Create, route, send to and pull N topics", 10'000, topics},
    Case{"Send to, subscribe to and drain N lite topics, 100 sends in flight", 100'000, lite_topics<100>},
    Case{"The same lite topics, one send in flight", 100'000, lite_topics<1>},
    Case{"Wake N connections' held pulls ten times", 1000, connections},
    Case{"20,000 sends past N fault rules", 1000, fault_rules},
    Case{"Find 1% of a journal of N sends", 100'000, journal_search},
    Case{"Read a whole journal of N sends", 100'000, journal_dump},
};

}  // namespace

void print_scaling(const Programs& programs, const std::string& word_in_name) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "setting.json", scaling_setting);
  std::vector<std::string> command = serve_command(programs.rmqconform);
  command.insert(command.end(), {"--scenario", scratch.path() / "setting.json"});

  print_header({"Work", "N", "Time at N", "CPU at N/10", "CPU at N", "Growth", "Memory at N/10", "Memory at N"});
  for (const Case& scaled : scaling_cases) {
    if (std::string_view(scaled.name).find(word_in_name) == std::string_view::npos) {
      continue;
    }
    const auto measure = [&](size_t count) {
      touch_free_memory();
      const Launched server(command);
      const Work work = scaled.prepare(server, count);
      const double cpu_before = cpu_seconds(server.processes);
      const double seconds = seconds_for(work);
      return std::tuple(seconds * 1e3, (cpu_seconds(server.processes) - cpu_before) * 1e3,
                        memory_megabytes(server.processes, "VmHWM"));
    };
    const auto [small_ms, small_cpu_ms, small_megabytes] = measure(scaled.large / 10);
    const auto [ms, cpu_ms, megabytes] = measure(scaled.large);
    print_row({scaled.name, figure(static_cast<double>(scaled.large)), figure(ms, "ms"), figure(small_cpu_ms, "ms"),
               figure(cpu_ms, "ms"), figure(cpu_ms / small_cpu_ms), figure(small_megabytes, "MB"),
               figure(megabytes, "MB")});
  }
}

}  // namespace rmqconform::bench
