#include "declarations/debug_info.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

/// These callbacks look for no separate debug file. They give the sections addresses, which lets
/// libdw apply the object's relocations.
constexpr Dwfl_Callbacks one_object_file{
    nullptr,
    [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
      return -1;
    },
    dwfl_offline_section_address, nullptr};

constexpr const char* local_scope = "(local)::";

std::string_view text_or_none(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

std::string_view Die::name() const { return text_or_none(dwarf_diename(&entry_)); }

std::string_view Die::linkage_name() const {
  Dwarf_Attribute value;
  return text_or_none(dwarf_formstring(dwarf_attr_integrate(&entry_, DW_AT_linkage_name, &value)));
}

std::optional<std::uint64_t> Die::number(unsigned attribute) const {
  Dwarf_Attribute value;
  Dwarf_Word bits = 0;
  if (dwarf_formudata(dwarf_attr(&entry_, attribute, &value), &bits) != 0) return std::nullopt;
  return bits;
}

std::optional<Die> Die::reference(unsigned attribute) const {
  Dwarf_Attribute value;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr(&entry_, attribute, &value), &target) == nullptr)
    return std::nullopt;
  return Die{target};
}

std::optional<Die> Die::type() const {
  std::optional<Die> type = reference(DW_AT_type);
  if (!type || dwarf_peel_type(&type->entry_, &type->entry_) != 0) return std::nullopt;
  return type;
}

std::vector<Die> Die::children() const {
  std::vector<Die> all;
  Dwarf_Die child;
  for (int end = dwarf_child(&entry_, &child); end == 0; end = dwarf_siblingof(&child, &child))
    all.emplace_back(child);
  return all;
}

std::vector<Die> Die::children(int tag) const {
  std::vector<Die> all = children();
  std::erase_if(all, [&](const Die& child) { return child.tag() != tag; });
  return all;
}

bool Die::is_struct() const {
  return tag() == DW_TAG_structure_type || tag() == DW_TAG_class_type || tag() == DW_TAG_union_type;
}

std::string Die::file() const { return std::string{text_or_none(dwarf_decl_file(&entry_))}; }

std::string Die::place() const {
  int line = 0;
  if (file().empty() || dwarf_decl_line(&entry_, &line) != 0) return {};
  return fmt::format("{}:{}: ", file(), line);
}

DebugInfo::DebugInfo(const std::filesystem::path& object)
    : session_(dwfl_begin(&one_object_file), dwfl_end) {
  Dwfl_Module* module = dwfl_report_offline(session_.get(), "actors", object.c_str(), -1);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  const Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias);
  if (unit == nullptr) {
    throw CompileError{fmt::format("error: the C++ compiler's debug information cannot be read: {}",
                                   dwfl_errmsg(-1))};
  }
  index(Die{*unit}, "");
}

void DebugInfo::index(const Die& parent, const std::string& scope) {
  for (const Die& child : parent.children()) {
    const bool is_type = child.is_struct() || child.tag() == DW_TAG_enumeration_type;
    if (!is_type && child.tag() != DW_TAG_namespace) {
      if (child.tag() == DW_TAG_variable && scope == local_scope) local_variables_.push_back(child);
      // A function's local types are found only through other types, so they need no true scope.
      if (child.tag() == DW_TAG_subprogram || child.tag() == DW_TAG_lexical_block)
        index(child, local_scope);
      continue;
    }
    const std::string_view unnamed = is_type ? "(unnamed)" : "(anonymous namespace)";
    // A definition may stand outside the scope of its declaration.
    const std::optional<Die> declaration = child.reference(DW_AT_specification);
    const std::string name =
        declaration ? name_of(*declaration)
                    : scope + std::string{child.name().empty() ? unnamed : child.name()};
    names_[child.offset()] = name;
    if (is_type && !child.has(DW_AT_declaration)) definitions_.push_back(child);
    index(child, name + "::");
  }
}

std::string DebugInfo::name_of(const Die& type) const {
  const auto found = names_.find(type.offset());
  return found != names_.end() ? found->second : std::string{type.name()};
}

}  // namespace ringlet::detail
