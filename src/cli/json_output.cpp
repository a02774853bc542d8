// Decoding the bytes of an answer, or of an emitted message, as JSON text.
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <msgpack.hpp>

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
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value < 0 ? R"("-Infinity")" : R"("Infinity")";
  const bool is_whole = value == std::trunc(value) && std::abs(value) < Real{0x1p64};
  return is_whole ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::string bytes_text(const char* bytes, std::size_t count) {
  return joined('[', count, ']',
                [&](std::size_t i) { return std::to_string(static_cast<std::uint8_t>(bytes[i])); });
}

/// The enumerator's name, or nothing if the value has none.
std::optional<std::string> enumerator_text(const TypeNode& node, const TypeNode& underlying,
                                           u64 bits) {
  if (underlying.size > sizeof bits) return std::nullopt;
  for (const detail::Enumerator& each : node.enumerators) {
    if (enumerator_bits(each, underlying) == bits) return dump_json(each.name);
  }
  return std::nullopt;
}

std::string characters_text(std::string_view all) {
  return dump_json(all.substr(0, all.find('\0')));
}

/// Prints MessagePack. The type gives what that lacks: the names of enumerators, and which arrays
/// are texts. Whatever it does not describe, such as a field that a reload added, is printed as it
/// is.
class PackedPrinter {
 public:
  explicit PackedPrinter(std::span<const TypeNode> nodes) : nodes_(nodes) {}

  std::string text(const msgpack::object& value, const TypeNode& type) const {
    if (type.kind == TypeKind::optional) return text(value, argument(type, 0));
    const auto& via = value.via;
    switch (value.type) {
      case msgpack::type::BOOLEAN:
        return name_of(type, via.boolean ? 1 : 0).value_or(via.boolean ? "true" : "false");
      case msgpack::type::POSITIVE_INTEGER:
        return name_of(type, via.u64).value_or(std::to_string(via.u64));
      case msgpack::type::NEGATIVE_INTEGER:
        return name_of(type, static_cast<u64>(via.i64)).value_or(std::to_string(via.i64));
      case msgpack::type::FLOAT32:
        return real_text(static_cast<float>(via.f64));
      case msgpack::type::FLOAT64:
        return real_text(via.f64);
      case msgpack::type::STR:
        return dump_json(std::string{via.str.ptr, via.str.size});
      case msgpack::type::BIN:
        return bytes_text(via.bin.ptr, via.bin.size);
      case msgpack::type::EXT:
        return extension_text(value, type);
      case msgpack::type::ARRAY:
        return array_text(value, type);
      case msgpack::type::MAP:
        return map_text(via.map, type);
      case msgpack::type::NIL:
        break;
    }
    return "null";
  }

 private:
  const TypeNode& argument(const TypeNode& type, std::size_t i) const {
    return i < type.arguments.size() ? nodes_[type.arguments[i]] : unknown_;
  }

  std::optional<std::string> name_of(const TypeNode& type, u64 bits) const {
    return enumerator_text(type, argument(type, 0), bits);
  }

  static std::string extension_text(const msgpack::object& value, const TypeNode& type) {
    const msgpack::object_ext& extension = value.via.ext;
    if (extension.type() == -1 && type.kind != TypeKind::extension) {
      const auto time = value.as<timespec>();
      return fmt::format("[{},{}]", time.tv_sec, time.tv_nsec);
    }
    return fmt::format(R"({{"type":{},"data":{}}})", int{extension.type()},
                       bytes_text(extension.data(), extension.size));
  }

  std::string array_text(const msgpack::object& value, const TypeNode& type) const {
    const std::span elements{value.via.array.ptr, value.via.array.size};
    // A struct is an array where a handler passes on elements just as they came in.
    if (type.kind == TypeKind::packed_record && elements.size() <= type.fields.size()) {
      return joined('{', elements.size(), '}', [&](std::size_t i) {
        const detail::TypeField& field = type.fields[i];
        return dump_json(field.name) + ':' + text(elements[i], nodes_[field.type]);
      });
    }
    if (type.kind == TypeKind::array && argument(type, 0).kind == TypeKind::character) {
      std::string all;
      for (const msgpack::object& each : elements) all += each.as<char>();
      return characters_text(all);
    }
    return joined('[', elements.size(), ']',
                  [&](std::size_t i) { return text(elements[i], argument(type, 0)); });
  }

  std::string map_text(const msgpack::object_map& map, const TypeNode& type) const {
    return joined('{', map.size, '}', [&](std::size_t i) {
      const auto& [key, value] = map.ptr[i];
      const TypeNode* value_type = &argument(type, 1);
      if (type.kind == TypeKind::packed_record && key.type == msgpack::type::STR) {
        const auto field =
            std::ranges::find(type.fields, key.as<std::string>(), &detail::TypeField::name);
        if (field != type.fields.end()) value_type = &nodes_[field->type];
      }
      const std::string name = text(key, argument(type, 0));
      return (name.starts_with('"') ? name : dump_json(name)) + ':' + text(value, *value_type);
    });
  }

  std::span<const TypeNode> nodes_;
  TypeNode unknown_;
};

/// Prints a value of a fixed size.
class FixedPrinter {
 public:
  FixedPrinter(std::span<const TypeNode> nodes, Bytes bytes) : nodes_(nodes), bytes_(bytes) {}

  Decoded decode() && {
    std::string whole = text(0, 0);
    return {std::move(whole), std::move(formless_)};
  }

 private:
  std::string text(detail::TypeIndex index, u64 bit_offset, u64 bit_width = 0) {
    const TypeNode& node = nodes_[index];
    const u64 width = bit_width != 0 ? bit_width : node.size * 8;
    const auto bits = [&] { return bits_at(bit_offset, width); };
    switch (node.kind) {
      case TypeKind::nothing:
        return "null";
      case TypeKind::boolean:
        return bits() != 0 ? "true" : "false";
      case TypeKind::character:
      case TypeKind::signed_integer:
      case TypeKind::unsigned_integer:
        if (node.size > sizeof(u64)) break;
        return is_signed(node) ? std::to_string(with_sign(bits(), width)) : std::to_string(bits());
      case TypeKind::floating:
        if (node.size == sizeof(double)) return real_text(std::bit_cast<double>(bits()));
        if (node.size != sizeof(float)) break;
        return real_text(std::bit_cast<float>(static_cast<std::uint32_t>(bits())));
      case TypeKind::enumeration: {
        if (node.size > sizeof(u64)) break;
        const TypeNode& underlying = nodes_[node.arguments[0]];
        const u64 value =
            is_signed(underlying) ? static_cast<u64>(with_sign(bits(), width)) : bits();
        if (auto name = enumerator_text(node, underlying, value)) return std::move(*name);
        return text(node.arguments[0], bit_offset, bit_width);
      }
      case TypeKind::duration:
      case TypeKind::time_point:
        return text(node.arguments[0], bit_offset);
      case TypeKind::text:
        return dump_json(
            characters(bit_offset, node.count)
                .substr(0, detail::text_size(node.count, bits_at(bit_offset + node.count * 8, 8))));
      case TypeKind::array:
        return array_text(node, bit_offset);
      case TypeKind::optional: {
        // The value is converted even if it is absent, so that a type with no JSON form is always
        // found.
        std::string value = text(node.arguments[0], bit_offset);
        const u64 flag = bit_offset + nodes_[node.arguments[0]].size * 8;
        return bits_at(flag, 8) != 0 ? value : "null";
      }
      case TypeKind::record:
        return record_text(node, bit_offset);
      default:
        break;
    }
    if (formless_.empty()) formless_ = node.name;
    return "null";
  }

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

  static std::int64_t with_sign(u64 bits, u64 width) {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
  }

  std::string_view characters(u64 bit_offset, u64 count) const {
    return {reinterpret_cast<const char*>(bytes_.data()) + bit_offset / 8, count};
  }

  std::string array_text(const TypeNode& node, u64 bit_offset) {
    const TypeNode& element = nodes_[node.arguments[0]];
    if (element.kind == TypeKind::character)
      return characters_text(characters(bit_offset, node.count));
    return joined('[', node.count, ']', [&](std::size_t i) {
      return text(node.arguments[0], bit_offset + i * element.size * 8);
    });
  }

  std::string record_text(const TypeNode& node, u64 bit_offset) {
    const std::vector<detail::TypeField> fields = json_fields(node);
    const bool named = !is_timestamp(node) && have_own_names(fields);
    return joined(named ? '{' : '[', fields.size(), named ? '}' : ']', [&](std::size_t i) {
      return (named ? dump_json(fields[i].name) + ':' : "") +
             text(fields[i].type, bit_offset + fields[i].bit_offset, fields[i].bit_width);
    });
  }

  std::span<const TypeNode> nodes_;
  Bytes bytes_;
  std::string formless_;
};

}  // namespace

Decoded decode_value(Bytes bytes, std::span<const TypeNode> nodes, bool packed) {
  if (!packed) return FixedPrinter{nodes, bytes}.decode();
  const msgpack::object_handle value =
      msgpack::unpack(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return {PackedPrinter{nodes}.text(value.get(), nodes.front())};
}

}  // namespace ringlet::cli
