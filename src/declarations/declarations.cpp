#include "declarations/declarations.hpp"

#include <dwarf.h>

#include "declarations/refusals.hpp"
#include "declarations/variables.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// The type that a MessageMarker or an ActorMarker names.
struct MarkedType {
  std::optional<Die> type;
  /// The name as `typeid` gives it. Debug information spells it in other ways.
  std::string name;
};

MarkedType marked_by(const DebugInfo& info, const Die& marker) {
  MarkedType marked{marker.children(DW_TAG_template_type_parameter).at(0).type(), {}};
  for (const Die& function : marker.children(DW_TAG_subprogram)) {
    const std::string name = demangle_symbol(std::string{function.linkage_name()});
    const std::size_t start = name.find('<') + 1;
    if (const std::size_t end = name.find(">::marker("); end != std::string::npos)
      marked.name = name.substr(start, name.find_last_not_of(' ', end - 1) + 1 - start);
  }
  // The marker of a type in an unnamed namespace may have no symbol.
  if (marked.name.empty() && marked.type) marked.name = info.name_of(*marked.type);
  return marked;
}

class HeaderFilter {
 public:
  explicit HeaderFilter(const std::set<std::filesystem::path>& headers) : headers_(headers) {}

  bool declares(const Die& type) {
    const auto [known, fresh] = files_.emplace(type.file(), false);
    if (fresh && !known->first.empty())
      known->second = headers_.contains(std::filesystem::weakly_canonical(known->first));
    return known->second;
  }

 private:
  const std::set<std::filesystem::path>& headers_;
  std::map<std::string, bool> files_;
};

}  // namespace

const TypeDescription* Declarations::find(std::string_view name, bool is_state) const {
  const auto& types = is_state ? states : messages;
  const auto found = types.find(canonical_name(name));
  return found != types.end() ? &found->second : nullptr;
}

Declarations read_declarations(const std::filesystem::path& object,
                               const std::set<std::filesystem::path>& headers) {
  const DebugInfo info{object};
  Declarations declared;
  Refusals refusals;
  std::map<std::string, Die> actors;
  for (const Die& marker : info.definitions()) {
    const std::string name = info.name_of(marker);
    const bool is_state = name.starts_with("ringlet::detail::ActorMarker<");
    if (!is_state && !name.starts_with("ringlet::detail::MessageMarker<")) continue;
    const MarkedType marked = marked_by(info, marker);
    ReadType read = is_state ? read_state(info, marked.type)
                             : read_type(info, marked.type, travels_packed(info, marked.type));
    read.description.name = marked.name;
    refusals.check_fields(read, is_state);
    if (is_state && marked.type) {
      refusals.check_hooks(marked.name, *marked.type);
      actors.emplace(canonical_name(marked.name), *marked.type);
    }
    (is_state ? declared.states : declared.messages)[canonical_name(marked.name)] =
        std::move(read.description);
  }

  HeaderFilter wanted{headers};
  for (const Die& type : info.definitions()) {
    const std::string name = info.name_of(type);
    const bool never_packed =
        name.starts_with("ringlet::detail::") ||
        (actors.contains(canonical_name(name)) && declared.find(name, false) == nullptr);
    if (!never_packed) refusals.check_listing(name, type);
    if (wanted.declares(type))
      declared.definitions.push_back(read_type(info, type, travels_packed(info, type)).description);
  }

  for (const Die& variable : info.local_variables()) refusals.check_local_variable(variable);
  for (const auto& [variable, actor] : variables_used_by_handlers(object)) {
    const auto found = actors.find(canonical_name(actor));
    refusals.add_variable(variable, actor, found != actors.end() ? found->second.place() : "");
  }
  refusals.throw_if_any();
  return declared;
}

}  // namespace ringlet::detail
