#include "runtime/checkpoint/upgrade_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/checkpoint/declared_upgrades.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

/// How an upgrade's old type matches the stored states, best first.
enum class Fit { same, more_enumerators, renamed_fields };

struct Candidate {
  const Conversion* conversion;
  TypeDescription old;
};

/// An upgrade is known by its old type's name and fields. An enumeration in it may have grown.
bool is_same_upgrade(const TypeDescription& recorded, const TypeDescription& old) {
  return canonical_name(recorded.name) == canonical_name(old.name) && !difference(recorded, old);
}

bool has_upgrade(const std::vector<TypeDescription>& records, const TypeDescription& old) {
  return std::ranges::any_of(
      records, [&](const TypeDescription& recorded) { return is_same_upgrade(recorded, old); });
}

/// Throws if the file lists an upgrade that has the fields of `old` and that this program lacks.
/// The user may have renamed its old type to `old`, and the states would then be converted twice.
void refuse_if_renamed(const StoredActorType& stored, const TypeDescription& old,
                       const std::vector<TypeDescription>& declared) {
  for (const TypeDescription& recorded : stored.upgraded_from) {
    const auto is_recorded = [&](const auto& each) { return is_same_upgrade(recorded, each); };
    if (difference(recorded, old) || std::ranges::any_of(declared, is_recorded)) continue;
    throw CheckpointError{fmt::format(
        "the states of {0} have been through an upgrade from {1}, which has the fields of {2}: if "
        "that is the same upgrade, name its old type {1} again, and if not, give both upgrades",
        stored.state.name, printable(recorded.name), old.name)};
  }
}

}  // namespace

UpgradeChoice choose_upgrade(const StoredActorType& stored, const ActorType& actor,
                             const std::vector<Conversion>& given) {
  const TypeDescription& before = stored.state;
  const std::optional<std::string> change =
      difference_from_stored(before, TypeDescription::of(actor.state));

  UpgradeChoice choice{nullptr, stored.upgraded_from};
  const auto pass = [&](const TypeDescription& old) {
    if (!has_upgrade(choice.passed, old)) choice.passed.push_back(old);
  };
  std::map<Fit, std::vector<Candidate>> candidates;
  std::string reasons;
  std::vector<std::string> skipped;
  for (const Conversion& conversion : given) {
    if (conversion.type != &actor) continue;
    const TypeDescription old = TypeDescription::of(conversion.stored);
    pass(old);
    const std::optional<std::string> mismatch = difference_from_stored(before, old);
    if (has_upgrade(stored.upgraded_from, old)) {
      reasons += fmt::format(
          "; the states are past the upgrade from {}, so a new upgrade's old type needs a new name",
          old.name);
      if (!mismatch) skipped.push_back(old.name);
    } else if (!mismatch) {
      const Fit fit = difference(old, before) ? Fit::more_enumerators : Fit::same;
      candidates[fit].push_back({&conversion, old});
    } else if (change && !difference_from_stored(before, old, FieldNames::may_be_renamed)) {
      candidates[Fit::renamed_fields].push_back({&conversion, old});
    } else {
      reasons += fmt::format("; for the upgrade from {}, {}", old.name, *mismatch);
    }
  }

  if (candidates.empty() && !change) {
    // An upgrade is known only by its old type. A new upgrade that reuses an earlier one's old type
    // is therefore skipped too, and this line tells its author why.
    for (const std::string& old : skipped) {
      log().warn("the states of {} are past the upgrade from {}, so it is not run",
                 printable(before.name), old);
    }
    return choice;
  }
  if (candidates.empty()) {
    throw CheckpointError{
        fmt::format("{} has changed, and no upgrade takes the stored fields: {}{}", before.name,
                    *change, reasons)};
  }
  const std::vector<Candidate>& best = candidates.begin()->second;
  if (best.size() > 1) {
    throw CheckpointError{fmt::format(
        "the upgrades from {} and from {} both take the stored fields of {}: give only the one "
        "for the program that wrote this file",
        best[0].old.name, best[1].old.name, before.name)};
  }
  const std::vector<TypeDescription> declared = declared_upgrades(actor.identity);
  if (!change) refuse_if_renamed(stored, best[0].old, declared);
  // An upgrade gives states as this program makes them, which need none of its other upgrades.
  std::ranges::for_each(declared, pass);
  choice.conversion = best[0].conversion;
  return choice;
}

}  // namespace ringlet::detail
