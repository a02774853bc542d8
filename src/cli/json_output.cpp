#include <fmt/format.h>

#include <cmath>
#include <msgpack.hpp>
#include <ringlet/error.hpp>

#include "cli/catalogue.hpp"
#include "cli/json.hpp"

namespace ringlet::cli {
namespace {

using detail::Bytes;
using detail::Schema;

/// `each(i)` gives an element.
template <class Each>
std::string joined(char open, std::size_t count, char close, Each each) {
  std::string text{open};
  for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ",").append(each(i));
  return text + close;
}

/// With as few digits as give the same value of its own type.
template <class Real>
std::string real_text(Real value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

std::string bytes_text(const char* bytes, std::size_t count) {
  return joined('[', count, ']',
                [&](std::size_t i) { return std::to_string(static_cast<std::uint8_t>(bytes[i])); });
}

std::string extension_text(const msgpack::object& value) {
  const msgpack::object_ext& extension = value.via.ext;
  if (extension.type() == -1) {
    const auto time = value.as<timespec>();
    return fmt::format("[{},{}]", time.tv_sec, time.tv_nsec);
  }
  return fmt::format(R"({{"type":{},"data":{}}})", int{extension.type()},
                     bytes_text(extension.data(), extension.size));
}

std::string text_of(const msgpack::object& value) {
  const auto& via = value.via;
  switch (value.type) {
    case msgpack::type::BOOLEAN:
      return via.boolean ? "true" : "false";
    case msgpack::type::POSITIVE_INTEGER:
      return std::to_string(via.u64);
    case msgpack::type::NEGATIVE_INTEGER:
      return std::to_string(via.i64);
    case msgpack::type::FLOAT32:
      return real_text(static_cast<float>(via.f64));
    case msgpack::type::FLOAT64:
      return real_text(via.f64);
    case msgpack::type::STR:
      return dump_json(std::string{via.str.ptr, via.str.size});
    case msgpack::type::BIN:
      return bytes_text(via.bin.ptr, via.bin.size);
    case msgpack::type::EXT:
      return extension_text(value);
    case msgpack::type::ARRAY:
      return joined('[', via.array.size, ']',
                    [&](std::size_t i) { return text_of(via.array.ptr[i]); });
    case msgpack::type::MAP:
      return joined('{', via.map.size, '}', [&](std::size_t i) {
        const std::string key = text_of(via.map.ptr[i].key);
        return (key.starts_with('"') ? key : dump_json(key)) + ':' + text_of(via.map.ptr[i].val);
      });
    case msgpack::type::NIL:
      break;
  }
  return "null";
}

std::string packed_text(Bytes bytes) {
  return text_of(msgpack::unpack(reinterpret_cast<const char*>(bytes.data()), bytes.size()).get());
}

std::string fixed_text(const std::byte* at, const Schema& schema) {
  if (schema.write != nullptr) {
    // The longest is a Text.
    std::array<std::byte, 260> bytes{};
    detail::Serializer to{bytes.data(), bytes.size()};
    schema.write(to, at);
    return packed_text(std::span{bytes}.first(to.size()));
  }
  if (schema.kind == Schema::Kind::characters) {
    const auto* first = reinterpret_cast<const char*>(at);
    return dump_json(std::string{first, std::find(first, first + schema.count, '\0')});
  }
  if (schema.kind == Schema::Kind::row) {
    const Schema::Part& element = schema.parts[0];
    return joined('[', schema.count, ']', [&](std::size_t i) {
      return fixed_text(at + i * element.offset, element.schema());
    });
  }
  if (schema.kind != Schema::Kind::record)
    throw InvalidArgument{"the answer has a " + name_of(schema) + ", which has no JSON form"};
  const bool named = !schema.parts.empty() && !schema.parts[0].name.empty();
  return joined(named ? '{' : '[', schema.parts.size(), named ? '}' : ']', [&](std::size_t i) {
    const Schema::Part& field = schema.parts[i];
    return (named ? dump_json(field.name) + ':' : "") +
           fixed_text(at + field.offset, field.schema());
  });
}

}  // namespace

std::string decode_answer(Bytes bytes, const Schema& schema) {
  return schema.packed ? packed_text(bytes) : fixed_text(bytes.data(), schema);
}

}  // namespace ringlet::cli
