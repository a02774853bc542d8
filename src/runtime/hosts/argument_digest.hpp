// Hashes of the arguments of a collective call, by which the ranks find that theirs differ.
#pragma once

#include <ringlet/detail/host/group_plan.hpp>
#include <ringlet/options.hpp>
#include <ringlet/placement.hpp>

namespace ringlet::detail {

/// The bytes must have no padding.
u64 digest_of(Bytes bytes, u64 seed = 0);
/// It covers the values of fields, and not the padding or what only a union has.
u64 digest_of(Bytes values, const TypeLayout& type, u64 seed = 0);
/// It does not cover a function.
u64 digest_of(const PlacementRule& rule, u64 seed = 0);
u64 digest_of(const GroupPlan& plan, const PlacementRule& rule);

}  // namespace ringlet::detail
