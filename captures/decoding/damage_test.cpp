#include <gmock/gmock.h>

#include <random>
#include <set>

#include "captures/decoding/test_captures.hpp"

namespace rmqconform::captures::test {
namespace {

constexpr int seeds_per_recording = 4;

template <class Test>
void for_each_seeded_recording(Test test) {
  for (const auto& file : all_recordings()) {
    const TestSegments pieces = segments_of(file);
    const Capture clean = decode_segments(pieces);
    for (int seed = 1; seed <= seeds_per_recording; ++seed) {
      SCOPED_TRACE(file.string() + ", seed " + std::to_string(seed));
      std::mt19937 random(seed);
      test(pieces, clean, random);
    }
  }
}

TestSegment part_of(const TestSegment& piece, size_t start, size_t size) {
  TestSegment part{piece.head, piece.payload.substr(start, size)};
  part.head.seq += start;
  if (start + size < piece.payload.size()) {
    part.head.flags &= ~tcp_flag::fin;
  }
  return part;
}

TestSegments split_up(const TestSegments& pieces, std::mt19937& random) {
  TestSegments parts;
  for (const TestSegment& piece : pieces) {
    size_t start = 0;
    do {
      const size_t size = 1 + random() % (random() % 2 == 0 ? 12 : 400);
      parts.push_back(part_of(piece, start, size));
      start += size;
    } while (start < piece.payload.size());
  }
  return parts;
}

// Nothing that is said to be complete may differ from what was really sent.
void expect_nothing_invented(const Capture& damaged, const Capture& clean) {
  for (const Exchange& found : damaged.exchanges) {
    const auto same_bytes = [](const Bytes& left, const Bytes& right) { return left.view() == right.view(); };
    const auto is_original = [&](const Exchange& original) {
      const bool answered = found.outcome == Outcome::answered && !found.reply_cut;
      return original.connection->client == found.connection->client && original.op == found.op &&
             original.from_server == found.from_server && original.stream == found.stream &&
             (found.request_cut || same_bytes(original.request, found.request)) &&
             (!answered || std::ranges::equal(original.replies, found.replies, same_bytes)) &&
             (found.outcome != Outcome::closed || original.outcome == Outcome::closed) &&
             (!found.metadata || std::ranges::all_of(*found.metadata, [&](const auto& header) {
               return wire::metadata_value(*original.metadata, header.first) == header.second;
             }));
    };
    EXPECT_TRUE(std::ranges::any_of(clean.exchanges, is_original)) << compact(describe(found));
    EXPECT_FALSE(has(describe(found), "malformed")) << compact(describe(found));
  }
}

TEST(Damage, SplitFramesDecodeAlike) {
  for_each_seeded_recording([](const TestSegments& pieces, const Capture& clean, std::mt19937& random) {
    EXPECT_EQ(contents_of(decode_segments(split_up(pieces, random))), contents_of(clean));
  });
}

TEST(Damage, RepeatedOverlappingAndReorderedPacketsDecodeAlike) {
  for_each_seeded_recording([](const TestSegments& pieces, const Capture& clean, std::mt19937& random) {
    TestSegments mixed;
    for (const TestSegment& piece : pieces) {
      const TestSegments parts = split_up({piece}, random);
      mixed.insert(mixed.end(), parts.begin(), parts.end());
      mixed.insert(mixed.end(), random() % 4 == 0 ? 1 : 0, piece);
    }
    for (size_t i = 0; i + 8 < mixed.size(); ++i) {
      const bool in_one_burst = mixed[i + 8].head.time_us - mixed[i].head.time_us < 1'000'000;
      if (!mixed[i].payload.empty() && in_one_burst && random() % 3 == 0) {
        std::rotate(&mixed[i], &mixed[i + 1], &mixed[i + 2 + random() % 6]);
      }
    }
    const Capture capture = decode_segments(mixed);
    EXPECT_EQ(contents_of(capture), contents_of(clean));
    EXPECT_EQ(capture.summary.partial_connections, 0U);
    EXPECT_GT(capture.summary.skipped.count(Skip::repeated_packets), 0U);
  });
}

TEST(Damage, SequenceNumbersMayWrapAround) {
  TestSegments pieces = segments_of(recording("lite-ack-without-topic"));
  const Capture clean = decode_segments(pieces);
  const Segment first = pieces.front().head;
  for (TestSegment& piece : pieces) {
    (piece.head.flow == first.flow ? piece.head.seq : piece.head.ack) -= first.seq + 700;
  }
  std::mt19937 random(1);
  pieces = split_up(pieces, random);
  for (size_t i = 3; i + 20 < pieces.size(); i += 5) {
    std::reverse(&pieces[i], &pieces[i + 5]);
  }
  EXPECT_EQ(contents_of(decode_segments(pieces)), contents_of(clean));
}

TEST(Damage, LostPacketsAreCountedAndCostOnlyTheirOwnExchanges) {
  for_each_seeded_recording([](const TestSegments& pieces, const Capture& clean, std::mt19937& random) {
    TestSegments kept = random() % 2 == 0 ? split_up(pieces, random) : pieces;
    size_t lost = 0;
    for (int holes = 0; holes < 2;) {
      if (const auto victim = kept.begin() + static_cast<int>(random() % (kept.size() * 3 / 4));
          !victim->payload.empty()) {
        lost += victim->payload.size();
        kept.erase(victim);
        ++holes;
      }
    }
    const Capture capture = decode_segments(kept);
    EXPECT_EQ(capture.summary.skipped.count(Skip::missing_bytes), lost);
    EXPECT_GE(capture.exchanges.size() + 6, clean.exchanges.size());
    expect_nothing_invented(capture, clean);
  });
}

TEST(Damage, ACaptureMayStartAnywhere) {
  for_each_seeded_recording([](const TestSegments& pieces, const Capture& clean, std::mt19937& random) {
    TestSegments late = split_up(pieces, random);
    late.erase(late.begin(), late.begin() + 10 + static_cast<int>(random() % (late.size() / 2)));
    const Capture capture = decode_segments(late);
    const auto later = std::ranges::count_if(
        clean.exchanges, [&](const Exchange& exchange) { return exchange.time_us > late.front().head.time_us; });
    EXPECT_GE(static_cast<int64_t>(capture.exchanges.size()) + 2, later);
    expect_nothing_invented(capture, clean);
  });
}

TEST(Damage, ALostHeaderTableIsAdmitted) {
  TestSegments pieces = segments_of(recording("route-not-yet-propagated-grpc"));
  pieces.erase(pieces.begin(), pieces.begin() + 50);
  const Json first = describe(decode_segments(pieces).exchanges.at(0));
  EXPECT_EQ(text(first, "method"), "QueryRoute");
  EXPECT_EQ(text(first, "status"), "TOPIC_NOT_FOUND");
  EXPECT_EQ(text(first, "node"), "proxy");
  EXPECT_FALSE(has(first, "client_id"));
  EXPECT_THAT(text(first, "note"), testing::HasSubstr("inferred"));
}

TEST(Damage, AShortSnapLengthLeavesRemotingHeaders) {
  const TestSegments pieces = segments_of(recording("batch-fails-halfway"));
  const Capture capture = decode_segments(pieces, {.snap_length = 480});
  EXPECT_GT(capture.summary.skipped.count(Skip::snapped_bytes), 0U);
  const auto all = described(capture);
  const auto send = std::ranges::find(all, "send", [](const Json& fields) { return text(fields, "op"); });
  ASSERT_NE(send, all.end());
  EXPECT_EQ(text(*send, "incomplete"), "request");
  EXPECT_EQ(text(*send, "topic"), "Batch2");
  EXPECT_EQ(items(*send, "receipts").size(), 3U);
  EXPECT_FALSE(has(*send, "messages"));
}

TEST(Damage, NoSnapLengthInventsAnything) {
  for_each_seeded_recording([](const TestSegments& pieces, const Capture& clean, std::mt19937& random) {
    expect_nothing_invented(decode_segments(pieces, {.snap_length = 60 + random() % 600}), clean);
  });
}

TEST(Damage, CorruptPacketsNeverStopTheReading) {
  for_each_seeded_recording([](TestSegments pieces, const Capture& /*clean*/, std::mt19937& random) {
    for (int changes = 0; changes < 30; ++changes) {
      TestSegment& piece = pieces[random() % pieces.size()];
      if (piece.payload.empty()) {
        (random() % 2 == 0 ? piece.head.seq : piece.head.ack) += random() >> (random() % 32);
      } else {
        piece.payload[random() % std::min<size_t>(piece.payload.size(), changes * 20 + 9)] =
            static_cast<char>(random());
      }
    }
    const Capture capture = decode_segments(pieces);
    EXPECT_EQ(capture.summary.packets, pieces.size());
    EXPECT_EQ(described(capture).size(), capture.summary.exchanges);
  });
}

}  // namespace
}  // namespace rmqconform::captures::test
