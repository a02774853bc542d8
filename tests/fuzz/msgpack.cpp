#include <algorithm>
#include <msgpack.hpp>
#include <ringlet/ringlet.hpp>

#include "fuzz/targets.hpp"

namespace fuzz {
namespace {

struct Corner {
  std::int8_t x = 0;
  float y = 0;
  RINGLET_FIELDS(x, y);
};

struct Everything {
  std::string_view text;
  std::int64_t number = 0;
  std::optional<std::uint16_t> maybe;
  bool flag = false;
  double real = 0;
  ringlet::Binary blob;
  ringlet::Array<ringlet::Array<std::string_view>> table;
  ringlet::Map<std::string_view, Corner> places;
  ringlet::Extension extension{};
  ringlet::Timestamp time{};
  std::array<std::uint8_t, 2> pair{};
  ringlet::Text<4> code;
  ringlet::Value any;
  RINGLET_FIELDS(text, number, maybe, flag, real, blob, table, places, extension, time, pair, code,
                 any);
};

/// Goes through every view that a handler could take of it, and counts the values.
std::size_t values_in(ringlet::Value value) {
  std::size_t count = 1;
  static_cast<void>(value.as<double>());
  static_cast<void>(value.as<std::int32_t>());
  static_cast<void>(value.as<ringlet::Timestamp>());
  static_cast<void>(value.as<Corner>());
  if (const auto array = value.as<ringlet::Array<ringlet::Value>>()) {
    for (const ringlet::Value element : *array) count += values_in(element);
  } else if (const auto map = value.as<ringlet::Map<ringlet::Value, ringlet::Value>>()) {
    for (const auto& entry : *map) count += values_in(entry.key) + values_in(entry.value);
  }
  return count;
}

std::size_t values_in(const msgpack::object& value) {
  std::size_t count = 1;
  if (value.type == msgpack::type::ARRAY) {
    for (const msgpack::object& element : value.via.array) count += values_in(element);
  } else if (value.type == msgpack::type::MAP) {
    for (const msgpack::object_kv& entry : value.via.map)
      count += values_in(entry.key) + values_in(entry.val);
  }
  return count;
}

template <class M>
std::optional<M> read_as(const ringlet::Packed<M>& packed) {
  try {
    return packed.value();
  } catch (const ringlet::MalformedMessage& error) {
    if (error.offset() > packed.size()) throw std::logic_error{"the offset is past the end"};
    return std::nullopt;
  }
}

}  // namespace

bool read_msgpack(std::string_view bytes) {
  const ringlet::Packed<Everything> typed{bytes.data(), bytes.size()};
  if (const auto record = read_as(typed)) {
    const auto written = ringlet::pack(*record);
    const auto again = ringlet::pack(written.value());
    if (!std::ranges::equal(written.bytes(), again.bytes()))
      throw std::logic_error{"a record changed on its way"};
  }

  const ringlet::Packed<ringlet::Value> untyped{bytes.data(), bytes.size()};
  const auto value = read_as(untyped);
  if (value && values_in(*value) != values_in(msgpack::unpack(bytes.data(), bytes.size()).get()))
    throw std::logic_error{"msgpack-cxx reads something else"};
  return value.has_value();
}

}  // namespace fuzz
