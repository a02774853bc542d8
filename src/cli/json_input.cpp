#include <fmt/format.h>

#include <msgpack/pack.hpp>
#include <msgpack/sbuffer.hpp>
#include <ringlet/error.hpp>
#include <set>

#include "cli/catalogue.hpp"
#include "cli/json.hpp"

namespace ringlet::cli {
namespace {

using detail::Schema;
using nlohmann::json;

constexpr int deepest_json = 32;

/// Packs a body, and checks it against its schema on the way. For a message of a fixed size, it
/// also reads each leaf back into its place `at`.
class BodyPacker {
 public:
  void pack(const json& value, const Schema& schema, std::byte* at, const std::string& path) {
    switch (schema.kind) {
      case Schema::Kind::leaf:
      case Schema::Kind::timestamp:
        return pack_leaf(value, schema, at, path);
      case Schema::Kind::binary:
        return pack_binary(value, path);
      case Schema::Kind::characters:
        return pack_row(value.is_string() ? padded(value, schema, path) : value, schema, at, path);
      case Schema::Kind::row:
      case Schema::Kind::list:
        return pack_row(value, schema, at, path);
      case Schema::Kind::record:
        return value.is_object() ? pack_named(value, schema, at, path)
                                 : pack_in_order(value, schema, at, path);
      case Schema::Kind::map:
        return pack_map(value, schema, path);
      case Schema::Kind::optional:
        if (!value.is_null()) return pack(value, schema.parts[0].schema(), nullptr, path);
        packer_.pack_nil();
        return;
      case Schema::Kind::none:
        refuse(path, name_of(schema) + " has no JSON form");
    }
  }

  detail::Bytes packed() const { return std::as_bytes(std::span{buffer_.data(), buffer_.size()}); }

 private:
  [[noreturn]] static void refuse(const std::string& path, const std::string& problem) {
    throw InvalidArgument{path + ": " + problem};
  }

  static std::byte* past(std::byte* at, std::size_t offset) {
    return at != nullptr ? at + offset : nullptr;
  }

  static std::uint32_t count_of(const json& value) {
    return static_cast<std::uint32_t>(value.size());
  }

  static json padded(const json& text, const Schema& schema, const std::string& path) {
    std::string characters = text;
    if (characters.size() > schema.count)
      refuse(path, fmt::format("the string has over {} bytes", schema.count));
    characters.resize(schema.count);
    return std::vector<signed char>{characters.begin(), characters.end()};
  }

  void pack_leaf(const json& value, const Schema& schema, std::byte* at, const std::string& path) {
    const std::size_t start = buffer_.size();
    if (schema.kind == Schema::Kind::timestamp) {
      pack_timestamp(value, path);
    } else {
      const std::vector<std::uint8_t> bytes = json::to_msgpack(value);
      buffer_.write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    detail::Deserializer from{packed().data() + start,
                              static_cast<std::uint32_t>(buffer_.size() - start)};
    if (!schema.read(from, at)) refuse(path, from.problem());
  }

  void pack_timestamp(const json& value, const std::string& path) {
    if (!value.is_array() || value.size() != 2)
      refuse(path, "expected a timestamp, as [seconds, nanoseconds]");
    Timestamp time;
    BodyPacker{}.pack(value[0], detail::schema_of<std::int64_t>(),
                      detail::writable_bytes_of(time.seconds), path);
    BodyPacker{}.pack(value[1], detail::schema_of<std::uint32_t>(),
                      detail::writable_bytes_of(time.nanoseconds), path);
    std::array<char, 16> bytes{};
    detail::Serializer to{detail::writable_bytes_of(bytes), bytes.size()};
    detail::Codec<Timestamp>::write(to, time);
    buffer_.write(bytes.data(), to.size());
  }

  void pack_binary(const json& value, const std::string& path) {
    const auto is_byte = [](const json& each) { return each.is_number_unsigned() && each < 256; };
    if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_byte))
      refuse(path, "expected an array of numbers from 0 to 255");
    const auto bytes = value.get<std::vector<std::uint8_t>>();
    packer_.pack_bin(count_of(value));
    packer_.pack_bin_body(reinterpret_cast<const char*>(bytes.data()), count_of(value));
  }

  void pack_row(const json& value, const Schema& schema, std::byte* at, const std::string& path) {
    if (!value.is_array()) refuse(path, "expected an array");
    if (schema.kind != Schema::Kind::list && value.size() != schema.count)
      refuse(path, fmt::format("expected {} elements, and got {}", schema.count, value.size()));
    packer_.pack_array(count_of(value));
    const Schema::Part& element = schema.parts[0];
    for (std::size_t i = 0; i < value.size(); ++i)
      pack(value[i], element.schema(), past(at, i * element.offset),
           fmt::format("{}[{}]", path, i));
  }

  void pack_in_order(const json& value, const Schema& schema, std::byte* at,
                     const std::string& path) {
    if (!value.is_array() || value.size() != schema.parts.size()) {
      refuse(path, fmt::format("expected an array with a value for each field of {}, which has {}",
                               name_of(schema), schema.parts.size()));
    }
    packer_.pack_array(count_of(value));
    for (std::size_t i = 0; i < value.size(); ++i) {
      const Schema::Part& field = schema.parts[i];
      pack(value[i], field.schema(), past(at, field.offset), fmt::format("{}[{}]", path, i));
    }
  }

  void pack_named(const json& value, const Schema& schema, std::byte* at, const std::string& path) {
    if (!schema.parts.empty() && schema.parts[0].name.empty()) {
      refuse(path, name_of(schema) +
                       " does not name its fields: give an array in their order, or add "
                       "RINGLET_FIELDS to it");
    }
    packer_.pack_map(count_of(value));
    for (const auto& [name, each] : value.items()) {
      const auto field = std::ranges::find(schema.parts, name, &Schema::Part::name);
      if (field == schema.parts.end())
        refuse(path, fmt::format("{} has no field '{}'", name_of(schema), name.substr(0, 200)));
      pack(name, detail::schema_of<std::string_view>(), nullptr, path);
      pack(each, field->schema(), past(at, field->offset), fmt::format("{}.{}", path, name));
    }
  }

  /// JSON's names are strings, so another kind of key is spelled inside one.
  void pack_map(const json& value, const Schema& schema, const std::string& path) {
    if (!value.is_object()) refuse(path, "expected an object");
    const Schema& key = schema.parts[0].schema();
    detail::Deserializer empty_string{reinterpret_cast<const std::byte*>("\xA0"), 1};
    const bool textual = key.read != nullptr && key.read(empty_string, nullptr);
    packer_.pack_map(count_of(value));
    for (const auto& [name, each] : value.items()) {
      const std::string place = fmt::format("{}.{}", path, name.substr(0, 200));
      pack(textual ? json(name) : parse_json(name), key, nullptr, place);
      pack(each, schema.parts[1].schema(), nullptr, place);
    }
  }

  msgpack::sbuffer buffer_{256};
  msgpack::packer<msgpack::sbuffer> packer_{buffer_};
};

/// Goes through a text before any of it is built.
class JsonGuard final : public nlohmann::json_sax<json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(json::binary_t& /*value*/) override { return true; }

  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (names_.back().insert(name).second) return true;
    throw InvalidArgument{fmt::format("'{}' stands twice in one object", name.substr(0, 200))};
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::string_view text = error.what();
    const std::size_t reason = text.find(" - ");
    throw InvalidArgument{
        fmt::format("not JSON in UTF-8, at byte {}: {}", position,
                    text.substr(reason != text.npos ? reason + 3 : text.find("] ") + 2, 200))};
  }

 private:
  bool enter() {
    names_.emplace_back();
    if (names_.size() <= deepest_json) return true;
    throw InvalidArgument{fmt::format("the JSON is nested over {} deep", deepest_json)};
  }

  bool leave() {
    names_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> names_;
};

}  // namespace

json parse_json(std::string_view text) {
  // The parser would take one for the end.
  if (const std::size_t zero = text.find('\0'); zero != text.npos)
    throw InvalidArgument{fmt::format("not JSON in UTF-8: byte {} is zero", zero + 1)};
  JsonGuard guard;
  json::sax_parse(text, &guard);
  return json::parse(text);
}

std::vector<std::byte> encode_message(const json& body, const Schema& schema) {
  BodyPacker packer;
  if (schema.packed) {
    packer.pack(body, schema, nullptr, "body");
    return {packer.packed().begin(), packer.packed().end()};
  }
  std::vector<std::byte> message(schema.size);
  if (schema.size != 0 && schema.construct != nullptr) schema.construct(message.data());
  packer.pack(body, schema, message.data(), "body");
  return message;
}

}  // namespace ringlet::cli
