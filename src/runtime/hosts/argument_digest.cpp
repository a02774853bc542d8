#include "runtime/hosts/argument_digest.hpp"

#include <xxhash.h>

#include "support/type_description.hpp"

namespace ringlet::detail {
namespace {

/// Sets the bytes of `mask` in which every value of that type has a defined value.
void mark_defined(const TypeDescription& type, TypeIndex index, std::span<std::byte> mask) {
  const TypeNode& node = type.nodes[index];
  if (node.size > mask.size()) return;
  switch (node.kind) {
    case TypeKind::record:
      for (const TypeField& field : node.fields) {
        if (field.bit_width == 0) mark_defined(type, field.type, mask.subspan(field.offset()));
      }
      break;
    case TypeKind::array:
      for (u64 i = 0; i < node.count; ++i)
        mark_defined(type, node.arguments.front(), mask.subspan(i * (node.size / node.count)));
      break;
    case TypeKind::boolean:
    case TypeKind::character:
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer:
    case TypeKind::floating:
    case TypeKind::enumeration:
    case TypeKind::text:
    case TypeKind::duration:
    case TypeKind::time_point:
    case TypeKind::handle:
      std::ranges::fill(mask.first(node.size), std::byte{0xFF});
      break;
    default:
      break;
  }
}

u64 digest_of_numbers(std::initializer_list<u64> numbers, u64 seed) {
  return digest_of(std::as_bytes(std::span{numbers}), seed);
}

}  // namespace

u64 digest_of(Bytes bytes, u64 seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

u64 digest_of(Bytes values, const TypeLayout& type, u64 seed) {
  const TypeDescription description = TypeDescription::of(type);
  std::vector<std::byte> mask(description.size);
  mark_defined(description, 0, mask);
  constexpr std::size_t least_bytes = 4096;
  while (mask.size() < least_bytes) std::ranges::copy(std::vector{mask}, std::back_inserter(mask));
  std::vector<std::byte> masked(mask.size());
  for (; !values.empty(); values = values.subspan(masked.size())) {
    masked.resize(std::min(masked.size(), values.size()));
    std::ranges::transform(values, mask, masked.begin(), std::bit_and{});
    seed = digest_of(masked, seed);
  }
  return seed;
}

u64 digest_of(const PlacementRule& rule, u64 seed) {
  return digest_of_numbers({static_cast<u64>(rule.kind), rule.node}, seed);
}

u64 digest_of(const GroupPlan& plan, const PlacementRule& rule) {
  const Supervision& policy = plan.supervision;
  const u64 settings = digest_of_numbers(
      {static_cast<u64>(policy.on_failure), policy.max_restarts, Access::id(policy.supervisor).bits,
       std::bit_cast<u64>(policy.restart_window.count()),
       std::bit_cast<u64>(plan.expire_after.count())},
      digest_of(rule));
  const u64 seed =
      plan.constants.empty() ? settings : digest_of(plan.constants, plan.type.constants, settings);
  return digest_of(plan.initial, plan.type.state, seed);
}

}  // namespace ringlet::detail
