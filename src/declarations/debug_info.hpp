// The DWARF of an object file, read with libdw.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ringlet::detail {

/// One debugging information entry. It lasts as long as its DebugInfo.
class Die {
 public:
  explicit Die(const Dwarf_Die& entry) : entry_(entry) {}

  int tag() const { return dwarf_tag(&entry_); }
  Dwarf_Off offset() const { return dwarf_dieoffset(&entry_); }
  /// Returns the name without its scopes, or an empty one if there is none.
  std::string_view name() const;
  /// Returns the mangled name, or an empty one if there is none.
  std::string_view linkage_name() const;
  bool has(unsigned attribute) const { return dwarf_hasattr(&entry_, attribute) != 0; }
  /// Returns a numeric attribute. A negative value keeps its bits.
  std::optional<std::uint64_t> number(unsigned attribute) const;
  std::optional<Die> reference(unsigned attribute) const;
  /// Returns the entry's type without typedefs and qualifiers, or nothing for void.
  std::optional<Die> type() const;
  std::vector<Die> children() const;
  std::vector<Die> children(int tag) const;

  /// Whether it is a struct, a class or a union.
  bool is_struct() const;
  /// Returns the file that declares it, or an empty string.
  std::string file() const;
  /// Returns "file:line: ", or an empty string.
  std::string place() const;

 private:
  mutable Dwarf_Die entry_;
};

/// An object file's debug information, indexed by type.
class DebugInfo {
 public:
  /// Throws CompileError if the file has no debug information.
  explicit DebugInfo(const std::filesystem::path& object);

  /// Every struct, class, union and enumeration that is defined.
  const std::vector<Die>& definitions() const { return definitions_; }
  /// The local variables of every function that is used.
  const std::vector<Die>& local_variables() const { return local_variables_; }
  /// Returns a type's name with its namespaces and enclosing classes.
  std::string name_of(const Die& type) const;

 private:
  void index(const Die& parent, const std::string& scope);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  std::vector<Die> definitions_;
  std::vector<Die> local_variables_;
  std::map<Dwarf_Off, std::string> names_;
};

}  // namespace ringlet::detail
