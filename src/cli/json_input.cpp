// Encoding an input line's JSON body as a message, guided by the message's TypeDescription.
#include <fmt/format.h>

#include <cstring>
#include <limits>
#include <ringlet/error.hpp>
#include <ringlet/packed.hpp>

#include "cli/json.hpp"
#include "cli/json_number.hpp"

namespace ringlet::cli {
namespace {

using detail::TypeField;
using detail::TypeIndex;
using detail::TypeKind;
using detail::TypeNode;
using detail::u64;
using nlohmann::json;

[[noreturn]] void refuse(const std::string& path, const std::string& problem) {
  throw InvalidArgument{path + ": " + problem};
}

WholeNumber integer_in(const json& value, bool is_signed, u64 width, const std::string& path) {
  const auto read = is_number(value) ? whole_number(value) : NotWhole::fraction;
  const WholeNumber* whole = std::get_if<WholeNumber>(&read);
  if (whole != nullptr && whole->fits(is_signed, width)) return *whole;
  refuse(path, whole == nullptr && std::get<NotWhole>(read) == NotWhole::fraction
                   ? "expected an integer"
                   : "the number is out of range");
}

template <class Real>
Real real_in(const json& value, const std::string& path) {
  if (value == "NaN") return std::numeric_limits<Real>::quiet_NaN();
  if (value == "Infinity") return std::numeric_limits<Real>::infinity();
  if (value == "-Infinity") return -std::numeric_limits<Real>::infinity();
  if (!is_number(value)) refuse(path, "expected a number");
  if (const std::optional<Real> real = real_number<Real>(value)) return *real;
  refuse(path, "the number is out of range");
}

const std::string& string_in(const json& value, u64 capacity, const std::string& path) {
  if (!value.is_string()) refuse(path, "expected a string");
  const auto& text = value.get_ref<const std::string&>();
  if (text.size() > capacity) refuse(path, fmt::format("the string has over {} bytes", capacity));
  return text;
}

std::vector<std::byte> bytes_in(const json& value, const std::string& path) {
  if (!value.is_array()) refuse(path, "expected an array of numbers from 0 to 255");
  std::vector<std::byte> bytes;
  for (const json& each : value)
    bytes.push_back(static_cast<std::byte>(integer_in(each, false, 8, path).bits));
  return bytes;
}

/// Returns the value of the enumerator with that name, as the enum's underlying type takes it.
json enumerator_in(const std::string& name, const TypeNode& node, const TypeNode& underlying,
                   const std::string& path) {
  const auto found = std::ranges::find(node.enumerators, name, &detail::Enumerator::name);
  if (found == node.enumerators.end()) {
    std::string names;
    for (const detail::Enumerator& each : node.enumerators)
      names += (names.empty() ? "" : ", ") + each.name;
    refuse(path, fmt::format("{} has no enumerator '{}'; it has {}", node.name, name.substr(0, 200),
                             names.empty() ? "none" : names));
  }
  const u64 bits = enumerator_bits(*found, underlying);
  if (underlying.kind == TypeKind::boolean) return bits != 0;
  return number_from_text(is_signed(underlying) ? std::to_string(static_cast<std::int64_t>(bits))
                                                : std::to_string(bits));
}

/// Checks a body against its description, and writes each value both into MessagePack and into its
/// place in the struct. A message travels as one of the two.
class BodyWriter {
 public:
  /// Where a value lies in the struct.
  struct Place {
    u64 bit_offset = 0;
    u64 bit_width = 0;  ///< Zero unless it is a bit-field.
    bool has_defaults = true;

    Place past(u64 bits, u64 width = 0) const { return {bit_offset + bits, width, has_defaults}; }
  };

  /// `fixed` is the struct, and is empty for a packed message.
  BodyWriter(const dynamic::Type& type, std::span<std::byte> fixed) : type_(type), fixed_(fixed) {}

  void write(const json& value, TypeIndex index, Place at, const std::string& path) {
    const TypeNode& node = detail::description_of(type_).nodes[index];
    switch (node.kind) {
      case TypeKind::boolean:
        if (!value.is_boolean()) refuse(path, "expected a boolean");
        store(value.get<bool>() ? 1 : 0, at, 1);
        return packer_.boolean(value);
      case TypeKind::character:
      case TypeKind::signed_integer:
      case TypeKind::unsigned_integer:
        if (node.size > sizeof(u64)) break;
        return write_integer(value, node, at, path);
      case TypeKind::floating:
        if (node.size == sizeof(float)) return write_real<float, std::uint32_t>(value, at, path);
        if (node.size == sizeof(double)) return write_real<double, u64>(value, at, path);
        break;
      case TypeKind::enumeration:
        return write(
            value.is_string() ? enumerator_in(value, node, argument_of(node), path) : value,
            node.arguments[0], at, path);
      case TypeKind::duration:
      case TypeKind::time_point:
        return write(value, node.arguments[0], at, path);
      case TypeKind::text:
        return write_text(string_in(value, node.count, path), node, at);
      case TypeKind::string:
        return pack_string(string_in(value, UINT32_MAX, path));
      case TypeKind::array:
      case TypeKind::list:
        return write_elements(value, node, at, path);
      case TypeKind::optional:
        return write_optional(value, node, at, path);
      case TypeKind::record:
      case TypeKind::packed_record:
        return is_timestamp(node)  ? write_timestamp(value, node, at, path)
               : value.is_object() ? write_named(value, node, at, path)
                                   : write_in_order(value, node, at, path);
      case TypeKind::binary:
        return pack_binary(value, path);
      case TypeKind::extension:
        return pack_extension(value, path);
      case TypeKind::map:
        return pack_map(value, node, path);
      case TypeKind::value:
        return pack_any(value, path);
      default:
        break;
    }
    refuse(path, node.name + " has no JSON form");
  }

  std::vector<std::byte> take_packed() { return std::move(packed_); }

 private:
  const TypeNode& argument_of(const TypeNode& node) const {
    return detail::description_of(type_).nodes[node.arguments[0]];
  }

  void store(u64 bits, Place at, u64 size) {
    if (fixed_.empty()) return;
    if (at.bit_width == 0) {
      std::memcpy(&fixed_[at.bit_offset / 8], &bits, size);
      return;
    }
    for (u64 bit = at.bit_offset; bit < at.bit_offset + at.bit_width; ++bit, bits >>= 1) {
      const std::byte mask = std::byte{1} << bit % 8;
      fixed_[bit / 8] = (bits & 1) != 0 ? fixed_[bit / 8] | mask : fixed_[bit / 8] & ~mask;
    }
  }

  void pack_integer(WholeNumber whole) {
    whole.negative ? packer_.integer(static_cast<std::int64_t>(whole.bits))
                   : packer_.natural(whole.bits);
  }

  void pack_string(std::string_view text) { detail::Codec<std::string_view>::write(packer_, text); }

  void write_integer(const json& value, const TypeNode& node, Place at, const std::string& path) {
    const WholeNumber whole =
        integer_in(value, is_signed(node), at.bit_width != 0 ? at.bit_width : node.size * 8, path);
    store(whole.bits, at, node.size);
    pack_integer(whole);
  }

  template <class Real, class Bits>
  void write_real(const json& value, Place at, const std::string& path) {
    const Real real = real_in<Real>(value, path);
    store(std::bit_cast<Bits>(real), at, sizeof real);
    packer_.real(real);
  }

  void write_text(const std::string& text, const TypeNode& node, Place at) {
    for (u64 i = 0; i < node.count; ++i)
      store(i < text.size() ? static_cast<u64>(text[i]) : 0, at.past(i * 8), 1);
    store(text.size(), at.past(node.count * 8), 1);
    pack_string(text);
  }

  void write_elements(const json& value, const TypeNode& node, Place at, const std::string& path) {
    const TypeNode& element = argument_of(node);
    if (node.kind == TypeKind::array && element.kind == TypeKind::character && value.is_string()) {
      std::string characters = string_in(value, node.count, path);
      characters.resize(node.count);
      json numbers = json::array();
      for (const char c : characters) numbers.push_back(number_from_text(std::to_string(c)));
      return write_elements(numbers, node, at, path);
    }
    if (!value.is_array()) refuse(path, "expected an array");
    if (node.kind == TypeKind::array && value.size() != node.count)
      refuse(path, fmt::format("expected {} elements, and got {}", node.count, value.size()));
    packer_.array(value.size());
    for (std::size_t i = 0; i < value.size(); ++i) {
      write(value[i], node.arguments[0], at.past(i * element.size * 8),
            fmt::format("{}[{}]", path, i));
    }
  }

  void write_optional(const json& value, const TypeNode& node, Place at, const std::string& path) {
    store(value.is_null() ? 0 : 1, at.past(argument_of(node).size * 8), 1);
    if (value.is_null()) return packer_.nil();
    // No constructor has run for the value inside the struct, so its fields have no defaults.
    write(value, node.arguments[0], {at.bit_offset, 0, fixed_.empty()}, path);
  }

  void write_timestamp(const json& value, const TypeNode& node, Place at, const std::string& path) {
    if (!value.is_array() || value.size() != 2)
      refuse(path, "expected a timestamp, as [seconds, nanoseconds]");
    const u64 seconds = integer_in(value[0], true, 64, path).bits;
    const u64 nanoseconds = integer_in(value[1], false, 32, path).bits;
    if (nanoseconds >= 1'000'000'000) refuse(path, "the timestamp has too many nanoseconds");
    store(seconds, at, sizeof(Timestamp::seconds));
    store(nanoseconds, at.past(node.fields[1].bit_offset), sizeof(Timestamp::nanoseconds));
    detail::Codec<Timestamp>::write(
        packer_, {static_cast<std::int64_t>(seconds), static_cast<std::uint32_t>(nanoseconds)});
  }

  void write_in_order(const json& value, const TypeNode& node, Place at, const std::string& path) {
    const std::vector<TypeField> fields = json_fields(node);
    if (!value.is_array() || value.size() != fields.size()) {
      refuse(path, fmt::format("expected an array with a value for each field of {}, which has {}",
                               node.name, fields.size()));
    }
    packer_.array(value.size());
    for (std::size_t i = 0; i < value.size(); ++i) {
      write(value[i], fields[i].type, at.past(fields[i].bit_offset, fields[i].bit_width),
            fmt::format("{}[{}]", path, i));
    }
  }

  void write_named(const json& value, const TypeNode& node, Place at, const std::string& path) {
    const std::vector<TypeField> fields = json_fields(node);
    if (!have_own_names(fields))
      refuse(path, fmt::format("expected an array, since the fields of {} lack names of their own",
                               node.name));
    if (!at.has_defaults && value.size() < fields.size())
      refuse(path, fmt::format("expected every field of {}", node.name));
    packer_.map(value.size());
    for (const auto& [name, each] : value.items()) {
      const auto field = std::ranges::find(fields, name, &TypeField::name);
      if (field == fields.end())
        refuse(path, fmt::format("{} has no field '{}'", node.name, name.substr(0, 200)));
      pack_string(name);
      write(each, field->type, at.past(field->bit_offset, field->bit_width),
            fmt::format("{}.{}", path, name));
    }
  }

  void pack_binary(const json& value, const std::string& path) {
    const std::vector<std::byte> bytes = bytes_in(value, path);
    packer_.binary(bytes.data(), bytes.size());
  }

  void pack_extension(const json& value, const std::string& path) {
    if (value.size() != 2 || !value.contains("type") || !value.contains("data"))
      refuse(path, "expected an object with type and data");
    const u64 type = integer_in(value["type"], true, 8, path + ".type").bits;
    const std::vector<std::byte> bytes = bytes_in(value["data"], path + ".data");
    packer_.extension(static_cast<std::int8_t>(type), bytes.data(), bytes.size());
  }

  /// JSON's names are strings, so a key that is no string is written as JSON inside one.
  json key_in(const std::string& name, const TypeNode& key) const {
    const bool is_text =
        key.kind == TypeKind::string || key.kind == TypeKind::text || key.kind == TypeKind::value ||
        (key.kind == TypeKind::array && argument_of(key).kind == TypeKind::character);
    const bool may_be_word = key.kind == TypeKind::enumeration || key.kind == TypeKind::floating;
    return is_text || (may_be_word && !json::accept(name)) ? json(name) : parse_json(name);
  }

  void pack_map(const json& value, const TypeNode& node, const std::string& path) {
    if (!value.is_object()) refuse(path, "expected an object");
    packer_.map(value.size());
    for (const auto& [name, each] : value.items()) {
      const std::string place = fmt::format("{}.{}", path, name.substr(0, 200));
      write(key_in(name, argument_of(node)), node.arguments[0], {}, place);
      write(each, node.arguments[1], {}, place);
    }
  }

  /// A number is an integer if it is written as one, or if only an integer can hold it.
  void pack_any_number(const json& value, const std::string& path) {
    const std::string text = number_text(value);
    const auto read = whole_number(value);
    const WholeNumber* whole = std::get_if<WholeNumber>(&read);
    const bool as_integer = text.find_first_of(".eE") == std::string::npos && text != "-0";
    if (whole == nullptr && as_integer) refuse(path, "the number is out of range");
    if (whole != nullptr) {
      const u64 size = whole->negative ? 0 - whole->bits : whole->bits;
      const bool fits_a_double = 64 - std::countl_zero(size) - std::countr_zero(size) <= 53;
      if (as_integer || !fits_a_double) return pack_integer(*whole);
    }
    packer_.real(real_in<double>(value, path));
  }

  void pack_any(const json& value, const std::string& path) {
    if (value.is_null()) return packer_.nil();
    if (value.is_boolean()) return packer_.boolean(value);
    if (value.is_string()) return pack_string(value.get_ref<const std::string&>());
    if (is_number(value)) return pack_any_number(value, path);
    value.is_array() ? packer_.array(value.size()) : packer_.map(value.size());
    for (const auto& [name, each] : value.items()) {
      if (value.is_object()) pack_string(name);
      pack_any(each, path);
    }
  }

  const dynamic::Type& type_;
  std::span<std::byte> fixed_;
  std::vector<std::byte> packed_;
  detail::Packer packer_{packed_};
};

}  // namespace

std::vector<std::byte> encode_message(const json& body, const dynamic::Type& type) {
  std::vector<std::byte> fixed(type.size());
  std::ranges::copy(type.default_value(), fixed.begin());
  BodyWriter writer{type, fixed};
  writer.write(body, 0, {}, "body");
  return type.packed() ? writer.take_packed() : fixed;
}

}  // namespace ringlet::cli
