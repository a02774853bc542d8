// The format itself: against published vectors, against msgpack-cxx, and on bad input.
#include <filesystem>
#include <fstream>
#include <map>
#include <msgpack.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "actors/packers.hpp"
#include "support/backends.hpp"

static bool operator==(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

namespace test {
namespace {

using ringlet::Packed;
using ringlet::System;
using ringlet::ValueKind;
using Bytes = std::vector<std::byte>;

/// From pairs of digits with one character between.
Bytes from_hex(const std::string& text) {
  Bytes bytes;
  for (std::size_t i = 0; i < text.size(); i += 3) {
    bytes.push_back(static_cast<std::byte>(std::stoi(text.substr(i, 2), nullptr, 16)));
  }
  return bytes;
}

/// Compares a value's tokens with the vectors' JSON.
class Tokens {
 public:
  explicit Tokens(ringlet::Array<Token> tokens) {
    for (const Token& token : tokens) tokens_.push_back(token);
  }

  void expect(const nlohmann::json& vector) {
    if (vector.contains("bignum")) {
      const std::string digits = vector["bignum"];
      const Token token = next_number();
      EXPECT_EQ(digits[0] == '-' ? std::to_string(token.first) : std::to_string(token.second),
                digits);
    } else if (vector.contains("binary")) {
      EXPECT_EQ(bytes_of(next(ValueKind::binary)), from_hex(vector["binary"]));
    } else if (vector.contains("timestamp")) {
      const Token token = next(ValueKind::extension);
      EXPECT_EQ(token.first, vector["timestamp"][0].get<std::int64_t>());
      EXPECT_EQ(token.second, vector["timestamp"][1].get<std::uint64_t>());
    } else if (vector.contains("ext")) {
      const Token token = next(ValueKind::extension);
      EXPECT_EQ(token.first, vector["ext"][0].get<std::int64_t>());
      EXPECT_EQ(bytes_of(token), from_hex(vector["ext"][1]));
    } else {
      for (const auto& field : vector.items()) {
        if (field.key() != "msgpack") expect_plain(field.value());
      }
    }
    EXPECT_EQ(at_, tokens_.size());
  }

 private:
  static Bytes bytes_of(const Token& token) { return {token.bytes.begin(), token.bytes.end()}; }

  Token next(ValueKind kind) {
    EXPECT_EQ(tokens_.at(at_).kind, static_cast<std::uint8_t>(kind));
    return tokens_[at_++];
  }
  Token next_number() {
    const bool real = tokens_.at(at_).kind == static_cast<std::uint8_t>(ValueKind::real);
    return next(real ? ValueKind::real : ValueKind::integer);
  }

  void expect_plain(const nlohmann::json& value) {
    if (value.is_null()) {
      next(ValueKind::nil);
    } else if (value.is_boolean()) {
      EXPECT_EQ(next(ValueKind::boolean).first, value.get<bool>());
    } else if (value.is_number()) {
      const Token token = next_number();
      EXPECT_EQ(token.real, value.get<double>());
      EXPECT_EQ(token.first, value.is_number_integer() ? value.get<std::int64_t>() : 0);
    } else if (value.is_string()) {
      const Token token = next(ValueKind::string);
      EXPECT_EQ(std::string(reinterpret_cast<const char*>(token.bytes.data()), token.bytes.size()),
                value.get<std::string>());
    } else {
      EXPECT_EQ(next(value.is_array() ? ValueKind::array : ValueKind::map).second, value.size());
      for (const auto& element : value.items()) {
        if (value.is_object()) expect_plain(element.key());
        expect_plain(element.value());
      }
    }
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
};

RINGLET_SUITE(MessagePack, cpu, cuda);

TEST_P(MessagePack, AllPublishedEncodingsDecodeInAHandler) {
  const std::filesystem::path file = test_data() / "msgpack/msgpack-test-suite.json";
  if (!exists(file)) GTEST_SKIP() << file << " is missing; see RINGLET_TEST_DATA";
  System system{options()};
  const auto dissector = system.spawn<Dissector>(1)[0];
  int encodings = 0;
  for (const auto& vectors : nlohmann::json::parse(std::ifstream{file})) {
    for (const auto& vector : vectors) {
      for (const std::string hex : vector["msgpack"]) {
        SCOPED_TRACE(hex);
        const auto answer = system.ask(dissector, Packed<Dissect>{from_hex("91-" + hex)}).get();
        Tokens{answer.value()}.expect(vector);
        ++encodings;
      }
    }
  }
  EXPECT_EQ(encodings, 233);
}

// A Record as msgpack-cxx sees it.

struct TheirPoint {
  std::int32_t x;
  float y;
  MSGPACK_DEFINE_MAP(x, y)
  bool operator==(const TheirPoint&) const = default;
};

struct Theirs {
  std::string name;
  std::int64_t number;
  std::uint64_t natural;
  double real;
  bool flag;
  std::uint8_t colour;
  std::vector<char> blob;
  std::vector<std::int32_t> numbers;
  std::vector<std::vector<std::string>> table;
  std::map<std::string, TheirPoint> places;
  std::optional<std::uint16_t> maybe;
  msgpack::type::ext extension;
  timespec time;
  std::array<int, 2> pair;
  std::string code;
  MSGPACK_DEFINE_MAP(code, pair, time, extension, maybe, places, table, numbers, blob, colour, flag,
                     real, natural, number, name)
  bool operator==(const Theirs&) const = default;

  auto in_field_order() const {
    return std::tie(name, number, natural, real, flag, colour, blob, numbers, table, places, maybe,
                    extension, time, pair, code);
  }
};

class Maker {
 public:
  Theirs make() {
    Theirs made{text(length()),
                static_cast<std::int64_t>(bits()) * (below(2) == 0 ? 1 : -1),
                bits(),
                std::normal_distribution<double>{0, 1e9}(random_),
                below(2) == 0,
                static_cast<std::uint8_t>(below(3)),
                {},
                {},
                {},
                {},
                {},
                {},
                {},
                {},
                text(below(5))};
    const std::string blob = text(length());
    made.blob.assign(blob.begin(), blob.end());
    made.numbers.resize(length());
    for (auto& number : made.numbers) number = static_cast<std::int32_t>(bits());
    made.table.resize(below(3));
    for (auto& row : made.table) row.assign(below(18), text(below(4)));
    for (auto i = below(19); i > 0; --i)
      made.places[text(3)] = {static_cast<int>(bits()), static_cast<float>(i) / 3};
    if (below(2) == 0) made.maybe = static_cast<std::uint16_t>(bits());
    const std::string data = text(below(2) == 0 ? below(18) : length());
    made.extension = {static_cast<std::int8_t>(below(100)), data.data(),
                      static_cast<std::uint32_t>(data.size())};
    made.time.tv_sec = static_cast<std::int64_t>(below(12'000'000'000)) - 3'000'000'000;
    made.time.tv_nsec = static_cast<long>(below(2) * below(1'000'000'000));
    made.pair = {static_cast<int>(below(256)), 200};
    return made;
  }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

 private:
  /// Near a power of two, where the forms change.
  std::uint64_t bits() { return (std::uint64_t{1} << below(63)) + below(3) - 1; }
  std::size_t length() {
    return (std::size_t{1} << (below(30) == 0 ? 16 : below(9))) + below(3) - 1;
  }
  std::string text(std::size_t size) {
    std::string made(size, ' ');
    for (char& c : made) c = static_cast<char>(random_());
    return made;
  }

  std::mt19937_64 random_{6};
};

template <class T>
Packed<Record> packed_by_them(const T& value) {
  msgpack::sbuffer buffer;
  msgpack::pack(buffer, value);
  return {buffer.data(), buffer.size()};
}

Theirs unpacked_by_them(const Packed<Record>& packed) {
  return msgpack::unpack(packed.data(), packed.size())->as<Theirs>();
}

TEST_P(MessagePack, RandomRecordsAgreeWithMsgpackCxxInBothDirections) {
  System system{options()};
  const auto mirror = system.spawn<Mirror>(1)[0];
  Maker maker;
  for (int i = 0; i < 150; ++i) {
    SCOPED_TRACE(i);
    const Theirs made = maker.make();
    const Packed<Record> sent =
        i % 2 == 0 ? packed_by_them(made) : packed_by_them(made.in_field_order());
    const Packed<Record> written = system.ask(mirror, sent).get();
    ASSERT_EQ(unpacked_by_them(written), made);

    const Record read = written.value();
    ASSERT_EQ(read.number, made.number);
    ASSERT_EQ(read.natural, made.natural);
    ASSERT_EQ((timespec{read.time.seconds, read.time.nanoseconds}), made.time);
    const Packed<Record> by_the_host = ringlet::pack(read);
    ASSERT_EQ(unpacked_by_them(by_the_host), made);
    ASSERT_EQ(written.size(), by_the_host.size());
  }
}

TEST_P(MessagePack, UnknownKeysAreIgnoredAndMissingOnesKeepTheirDefaults) {
  System system{options()};
  const auto mirror = system.spawn<Mirror>(1)[0];
  // {"numbe": [[1]], 5: {}, "natural": 2.0, "numbers": [7]}
  const auto answer =
      system
          .ask(mirror, Packed<Record>{from_hex(
                           "84 a5 6e 75 6d 62 65 91 91 01 05 80 a7 6e 61 74 75 72 61 6c "
                           "ca 40 00 00 00 a7 6e 75 6d 62 65 72 73 91 07")})
          .get();
  const Record record = answer.value();
  EXPECT_EQ(record.name, "unnamed");
  EXPECT_EQ(record.number, 77);
  EXPECT_EQ(record.natural, 2U);
  EXPECT_EQ(*record.numbers.begin(), 7);
  EXPECT_FALSE(record.maybe);

  EXPECT_EQ(system.ask(mirror, Packed<Point>{from_hex("93 09 01 c0")}).get(), 9);
  EXPECT_EQ(system.ask(mirror, Packed<Point>{from_hex("90")}).get(), -1);
  system.tell_many(mirror, std::vector(2, ringlet::pack(Point{})));
  EXPECT_THROW(system.tell(mirror, Packed<Point>{from_hex("91 c0")}), ringlet::MalformedMessage);
}

TEST_P(MessagePack, ANegativeZeroKeepsItsSign) {
  System system{options()};
  const auto answer = system.ask(system.spawn<Mirror>(1)[0], Record{.real = -0.0}).get();
  EXPECT_TRUE(std::signbit(answer.value().real));
}

TEST_P(MessagePack, BadInputFailsThatOneMessageWithTheOffsetAndTheReason) {
  std::string deepest = "81 a1 7a";
  for (int i = 0; i < 31; ++i) deepest += " 91";
  const std::tuple<std::string, std::size_t, const char*> cases[] = {
      {"", 0, "cut short"},
      {"91 a5 61", 1, "cut short"},
      {"91 db ff ff ff ff 61", 1, "cut short"},
      {"dd ff ff ff ff c0", 0, "cut short"},
      {"df 80 00 00 00 c0", 0, "cut short"},
      {"92 a0 d3 00", 2, "cut short"},
      {"92 a0 c1", 2, "0xc1"},
      {"90 00", 1, "bytes follow"},
      {"05", 0, "expected an array or a map"},
      {"91 05", 1, "expected a string"},
      {"92 a0 a0", 2, "expected an integer"},
      {"92 a0 ca 3f 00 00 00", 2, "expected an integer"},
      {"92 a0 ca 7f c0 00 00", 2, "expected an integer"},
      {"92 a0 ca 7f 80 00 00", 2, "out of range"},
      {"92 a0 cf 80 00 00 00 00 00 00 00", 2, "out of range"},
      {"93 a0 00 ff", 3, "out of range"},
      {"81 a7 6e 75 6d 62 65 72 73 92 01 c2", 11, "expected an integer"},
      {"81 a4 70 61 69 72 91 01", 6, "wrong length"},
      {"81 a4 63 6f 64 65 a5 61 61 61 61 61", 6, "too long"},
      {"81 a4 74 69 6d 65 d4 ff 00", 6, "expected a timestamp"},
      {"81 a4 74 69 6d 65 d7 ff ff ff ff ff 00 00 00 00", 6, "nanoseconds"},
      {deepest + " 91 c0", 34, "more than 32 deep"}};
  System system{options()};
  const auto mirrors = system.spawn<Mirror>(1);
  for (const auto& [hex, offset, reason] : cases) {
    const Packed<Record> bad{from_hex(hex)};
    EXPECT_THAT([&] { system.ask(mirrors[0], bad).get(); },
                testing::Throws<ringlet::MalformedMessage>(
                    testing::AllOf(testing::Property(&ringlet::MalformedMessage::offset, offset),
                                   testing::Property(&std::exception::what, HasSubstr(reason)))))
        << hex;
  }
  system.tell(mirrors[0], Packed<Record>{from_hex(deepest + " c0")});
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().malformed, std::size(cases));
  EXPECT_EQ(system.states(mirrors)[0].handled, 1U);
}

TEST_P(MessagePack, DamagedRecordsGetTheSameVerdictInAHandlerAsOnTheHost) {
  System system{options()};
  const auto mirror = system.spawn<Mirror>(1)[0];
  const auto verdict = [](const auto& read) -> std::string {
    try {
      read();
      return "whole";
    } catch (const ringlet::MalformedMessage& error) {
      return error.what();
    }
  };
  Maker maker;
  for (int i = 0; i < 300; ++i) {
    const Packed<Record> whole = packed_by_them(maker.make());
    Bytes bytes{whole.bytes().begin(), whole.bytes().end()};
    const bool cut = i % 3 == 0;
    if (cut) bytes.resize(maker.below(bytes.size()));
    for (int k = 0; k < 3 && !cut; ++k)
      bytes[maker.below(bytes.size())] = static_cast<std::byte>(maker.below(256));
    const Packed<Record> damaged{bytes};
    const std::string on_host = verdict([&] { damaged.value(); });
    ASSERT_EQ(verdict([&] { system.ask(mirror, damaged).get(); }), on_host);
    ASSERT_TRUE(!cut || on_host != "whole");
  }
}

}  // namespace
}  // namespace test
