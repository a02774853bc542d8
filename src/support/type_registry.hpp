// The descriptions that the build has made of the types in the actors' headers, which
// `TypeDescription::of` looks up.
#pragma once

#include <span>
#include <string_view>

#include "support/type_description.hpp"

namespace ringlet::detail {

/// Registers descriptions in the form of `TypeDescription::stored`. `owner` identifies them to
/// `forget_types`.
void register_types(const void* owner, std::span<const std::string_view> stored);
void forget_types(const void* owner);

/// Returns how `now` differs from the registered type with its name. Returns nothing if there is no
/// such type, or if any of several agrees with it.
std::optional<std::string> difference_from_registered(const TypeDescription& now);

}  // namespace ringlet::detail
