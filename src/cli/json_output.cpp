// Decoding an answer's bytes as JSON text.
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <msgpack.hpp>
#include <ringlet/error.hpp>

#include "cli/json.hpp"

namespace ringlet::cli {
namespace {

using detail::Bytes;
using detail::TypeKind;
using detail::TypeNode;
using detail::u64;

/// Joins `count` elements with commas between the brackets. `each(i)` gives an element's text.
template <class Each>
std::string joined(char open, std::size_t count, char close, Each each) {
  std::string text{open};
  for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ",").append(each(i));
  return text + close;
}

/// Uses as few digits as give the same value of its own type, but every digit of a whole number.
template <class Real>
std::string real_text(Real value) {
  if (!std::isfinite(value)) return "null";
  const bool is_whole = value == std::trunc(value) && std::abs(value) < Real{0x1p64};
  return is_whole ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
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

/// Prints an answer of a fixed size.
class FixedPrinter {
 public:
  FixedPrinter(const detail::TypeDescription& type, Bytes bytes) : type_(type), bytes_(bytes) {}

  std::string text(detail::TypeIndex index, u64 bit_offset, u64 bit_width = 0) const {
    const TypeNode& node = type_.nodes[index];
    const auto bits = [&] {
      return bits_at(bit_offset, bit_width != 0 ? bit_width : node.size * 8);
    };
    switch (node.kind) {
      case TypeKind::nothing:
        return "null";
      case TypeKind::boolean:
        return bits() != 0 ? "true" : "false";
      case TypeKind::character:
      case TypeKind::signed_integer:
      case TypeKind::unsigned_integer:
        if (node.size > sizeof(u64)) break;
        return integer_text(bits(), is_signed(node), bit_width != 0 ? bit_width : node.size * 8);
      case TypeKind::floating:
        if (node.size == sizeof(double)) return real_text(std::bit_cast<double>(bits()));
        if (node.size != sizeof(float)) break;
        return real_text(std::bit_cast<float>(static_cast<std::uint32_t>(bits())));
      case TypeKind::enumeration:
        return text(node.arguments[0], bit_offset, bit_width);
      case TypeKind::text:
        return dump_json(
            characters(bit_offset, node.count)
                .substr(0, detail::text_size(node.count, bits_at(bit_offset + node.count * 8, 8))));
      case TypeKind::array:
        return array_text(node, bit_offset);
      case TypeKind::optional: {
        // The value is converted even if it is absent, so that a type with no JSON form always
        // throws.
        std::string value = text(node.arguments[0], bit_offset);
        const u64 flag = bit_offset + type_.nodes[node.arguments[0]].size * 8;
        return bits_at(flag, 8) != 0 ? value : "null";
      }
      case TypeKind::record:
        return record_text(node, bit_offset);
      default:
        break;
    }
    throw InvalidArgument{"the answer has a " + node.name + ", which has no JSON form"};
  }

 private:
  u64 bits_at(u64 offset, u64 width) const {
    u64 bits = 0;
    if (offset % 8 == 0 && width % 8 == 0) {
      std::memcpy(&bits, &bytes_[offset / 8], width / 8);
      return bits;
    }
    for (u64 bit = offset + width; bit-- > offset;)
      bits = bits << 1 | (std::to_integer<u64>(bytes_[bit / 8] >> bit % 8) & 1);
    return bits;
  }

  static std::string integer_text(u64 bits, bool has_sign, u64 width) {
    if (!has_sign) return std::to_string(bits);
    return std::to_string(static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width));
  }

  std::string_view characters(u64 bit_offset, u64 count) const {
    return {reinterpret_cast<const char*>(bytes_.data()) + bit_offset / 8, count};
  }

  std::string array_text(const TypeNode& node, u64 bit_offset) const {
    const TypeNode& element = type_.nodes[node.arguments[0]];
    if (element.kind == TypeKind::character) {
      const std::string_view all = characters(bit_offset, node.count);
      return dump_json(all.substr(0, all.find('\0')));
    }
    return joined('[', node.count, ']', [&](std::size_t i) {
      return text(node.arguments[0], bit_offset + i * element.size * 8);
    });
  }

  std::string record_text(const TypeNode& node, u64 bit_offset) const {
    const std::vector<detail::TypeField> fields = json_fields(node);
    const bool named = !node.listed_fields.empty();
    return joined(named ? '{' : '[', fields.size(), named ? '}' : ']', [&](std::size_t i) {
      return (named ? dump_json(fields[i].name) + ':' : "") +
             text(fields[i].type, bit_offset + fields[i].bit_offset, fields[i].bit_width);
    });
  }

  const detail::TypeDescription& type_;
  Bytes bytes_;
};

}  // namespace

std::string decode_answer(Bytes bytes, const dynamic::Type& type) {
  return type.packed() ? packed_text(bytes)
                       : FixedPrinter{detail::description_of(type), bytes}.text(0, 0);
}

}  // namespace ringlet::cli
