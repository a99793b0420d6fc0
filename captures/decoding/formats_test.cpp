#include <gmock/gmock.h>

#include <span>

#include "base/errors.hpp"
#include "captures/decoding/test_captures.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::captures::test {
namespace {

std::string words(std::initializer_list<uint64_t> values) {
  std::string out;
  for (const uint64_t value : values) {
    wire::append(out, static_cast<uint32_t>(value));
  }
  return out;
}

std::string pcap_of(std::span<const TestSegment> pieces, const Wrapping& wrapping = {}) {
  std::string file = words({0xA1B2C3D4, 0x00020004, 0, 0, 262144, static_cast<uint32_t>(wrapping.link)});
  for (const TestSegment& piece : pieces) {
    const std::string packet = packet_of(piece, wrapping);
    const auto time = static_cast<uint64_t>(piece.head.time_us);
    file += words({time / 1'000'000, time % 1'000'000, packet.size(), packet.size()}) + packet;
  }
  return file;
}

// Packets take turns on two interfaces: raw IP in microseconds, and Ethernet in nanoseconds from an offset.
std::string pcapng_of(std::span<const TestSegment> pieces) {
  constexpr uint64_t offset_seconds = 1000;
  const auto block = [](uint32_t type, std::string body) {
    body.resize((body.size() + 3) / 4 * 4);
    return words({type, body.size() + 12}) + body + words({body.size() + 12});
  };
  std::string file = block(0x0A0D0D0A, words({0x1A2B3C4D, 0x00010000, ~0U, ~0U})) + block(1, words({101U << 16U, 0})) +
                     block(1, words({1U << 16U, 65535, 0x00090001, 9U << 24U, 0x000E0008, 0, offset_seconds, 0})) +
                     block(4, words({0}));
  bool second = false;
  for (const TestSegment& piece : pieces) {
    second = !second;
    const std::string packet = packet_of(piece, {.link_header_hex = second ? std::string(24, '0') + "0800" : ""});
    auto time = static_cast<uint64_t>(piece.head.time_us);
    time = second ? (time - offset_seconds * 1'000'000) * 1000 : time;
    file += block(6, words({second ? 1U : 0U, time >> 32U, time, packet.size(), packet.size()}) + packet);
  }
  return file;
}

class Formats : public testing::Test {
 protected:
  static Capture load(const std::string& content) { return load_capture({ScratchFile(content).path()}); }

  TestSegments pieces_ = segments_of(recording("transaction"));
  std::vector<std::string> expected_ = contents_of(load_capture({recording("transaction")}));
};

TEST_F(Formats, EveryLinkTypeAndBothVersionsOfIp) {
  const std::string macs(24, '0');
  const std::vector<Wrapping> wrappings = {
      {LinkType::ethernet, macs + "0800"},
      {LinkType::ethernet, macs + "86DD", true},
      {LinkType::ethernet, macs + "810000050800"},
      {LinkType::ethernet, macs + "88A8000581000006" + "86DD", true},
      {LinkType::linux_cooked, std::string(28, '0') + "0800"},
      {LinkType::linux_cooked_2, "0800" + std::string(36, '0')},
      {LinkType::linux_cooked_2, "86DD" + std::string(36, '0'), true},
      {LinkType::bsd_loopback, "02000000"},
      {LinkType::bsd_loopback, "1E000000", true},
      {LinkType::openbsd_loopback, "00000002"},
      {LinkType::raw_ip, ""},
      {LinkType::raw_ip, "", true},
      {LinkType::ipv4, ""},
      {LinkType::ipv6, "", true},
      {LinkType::raw_ip, "4500000000004000400400000A0000010A000002"},  // IP in IP, with an offloaded length.
  };
  for (const Wrapping& wrapping : wrappings) {
    EXPECT_EQ(contents_of(load(pcap_of(pieces_, wrapping))), expected_) << wrapping.link_header_hex;
  }
}

TEST_F(Formats, AnUnknownLinkTypeIsSearchedAndOtherwiseCounted) {
  EXPECT_EQ(contents_of(load(pcap_of(pieces_, {static_cast<LinkType>(239), "0200000008000100"}))), expected_);
  const Capture capture = load(pcap_of(pieces_, {static_cast<LinkType>(105), std::string(600, '0')}));
  EXPECT_EQ(capture.summary.skipped.count(Skip::unknown_link_packets), pieces_.size());
  EXPECT_GT(capture.summary.skipped.unread_bytes(), 0U);
}

TEST_F(Formats, PcapngWithSeveralSectionsInterfacesAndResolutions) {
  const std::span<const TestSegment> all(pieces_);
  const Capture capture = load(pcapng_of(all.first(50)) + pcapng_of(all.subspan(50)));
  EXPECT_EQ(contents_of(capture), expected_);
  const Capture plain = decode_segments(pieces_);
  EXPECT_TRUE(std::ranges::equal(capture.exchanges, plain.exchanges, {}, &Exchange::time_us, &Exchange::time_us));
  EXPECT_THAT(capture.summary.skipped.explain(), testing::IsEmpty());
}

TEST_F(Formats, CompressedFilesAndFilesJoinedWithCat) {
  const std::span<const TestSegment> all(pieces_);
  const std::string first = pcap_of(all.first(50));
  const std::string second = pcap_of(all.subspan(50), {LinkType::bsd_loopback, "02000000"});
  EXPECT_EQ(contents_of(load(first + second)), expected_);
  for (const auto codec : {wire::Codec::gzip, wire::Codec::zstd, wire::Codec::lz4}) {
    const std::string packed = wire::compress(codec, first) + wire::compress(codec, second);
    const Capture whole = load(packed);
    EXPECT_EQ(contents_of(whole), expected_) << name_of(codec);
    EXPECT_THAT(whole.summary.skipped.explain(), testing::IsEmpty());
    const Capture cut = load(packed.substr(0, packed.size() - 200));
    EXPECT_GE(cut.summary.packets, 50U);
    EXPECT_THAT(cut.summary.skipped.explain_unread(), testing::Contains(testing::HasSubstr("data is truncated")));
  }
}

TEST_F(Formats, RotatedFilesInAnyOrder) {
  const std::span<const TestSegment> all(pieces_);
  const ScratchFile first(pcap_of(all.first(30)));
  const ScratchFile second(pcap_of(all.subspan(30, 30)));
  const ScratchFile third(pcap_of(all.subspan(60)));
  const ScratchFile empty(pcap_of({}));
  const Capture capture = load_capture({third.path(), empty.path(), first.path(), second.path()});
  EXPECT_EQ(contents_of(capture), expected_);
  EXPECT_THAT(capture.summary.skipped.explain(), testing::IsEmpty());
}

TEST_F(Formats, AFileCutMidPacketGivesWhatItHas) {
  const std::span<const TestSegment> first = std::span(pieces_).first(60);
  const Capture capture = load(pcap_of(pieces_).substr(0, pcap_of(first).size() + 30));
  EXPECT_EQ(contents_of(capture), contents_of(load(pcap_of(first))));
  EXPECT_THAT(capture.summary.skipped.explain(),
              testing::ElementsAre(testing::HasSubstr("after packet 60: truncated")));
}

TEST_F(Formats, WhatIsNoCaptureIsRefusedByName) {
  const auto refusal = [](const std::string& start) {
    return testing::ThrowsMessage<UserError>(testing::StartsWith(start));
  };
  EXPECT_THAT([] { load_capture({"CMakeLists.txt"}); }, refusal("CMakeLists.txt: cannot read it as a pcap"));
  EXPECT_THAT([] { load_capture({"absent.pcap"}); },
              refusal("absent.pcap: cannot read it as a pcap or pcapng file: No such"));
  EXPECT_THAT([] { load("BZh91AY&SY"); }, testing::ThrowsMessage<UserError>(testing::HasSubstr("bzcat")));
}

}  // namespace
}  // namespace rmqconform::captures::test
