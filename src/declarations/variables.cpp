// Follows an object file's relocations from each actor's `enter_type`, as a linker does when it
// collects unused sections.
#include "declarations/variables.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <ringlet/error.hpp>
#include <vector>

#include "support/files.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

struct ObjectSection {
  bool is_mutable = false;
  std::string symbol;  ///< Of the function or the variable that it holds.
  std::vector<std::size_t> referred;
};

class SectionReader {
 public:
  explicit SectionReader(const std::filesystem::path& object)
      : image_(read_file(object).value_or("")) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(image_.data(), image_.size()));
    std::size_t count = 0;
    if (elf_getshdrnum(elf_.get(), &count) != 0 || elf_getshdrstrndx(elf_.get(), &names_) != 0)
      throw CompileError{fmt::format("error: the C++ compiler made no ELF: {}", elf_errmsg(-1))};
    sections_.resize(count);
    for_each_section([&](Elf_Scn* section, const GElf_Shdr& header) {
      const std::string_view name = elf_strptr(elf_.get(), names_, header.sh_name);
      // A constant that holds addresses is written once, by the loader.
      sections_[elf_ndxscn(section)].is_mutable =
          (header.sh_flags & SHF_WRITE) != 0 && name.find(".rel.ro") == std::string_view::npos;
      if (header.sh_type == SHT_SYMTAB_SHNDX) large_indices_ = elf_getdata(section, nullptr);
    });
    for_each_section([&](Elf_Scn* section, const GElf_Shdr& header) {
      if (header.sh_type == SHT_SYMTAB) read_symbols(elf_getdata(section, nullptr), header);
    });
    for_each_section([&](Elf_Scn* section, const GElf_Shdr& header) {
      if (header.sh_type == SHT_RELA) read_relocations(elf_getdata(section, nullptr), header);
    });
  }

  std::vector<ObjectSection> take_sections() { return std::move(sections_); }

 private:
  template <class Visit>
  void for_each_section(Visit visit) {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
    }
  }

  void read_symbols(Elf_Data* table, const GElf_Shdr& header) {
    GElf_Sym symbol;
    Elf32_Word large = 0;
    for (int i = 0; gelf_getsymshndx(table, large_indices_, i, &symbol, &large) != nullptr; ++i) {
      const std::size_t section = symbol.st_shndx == SHN_XINDEX     ? large
                                  : symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx
                                                                    : SHN_UNDEF;
      section_of_symbol_.push_back(section);
      const int type = GELF_ST_TYPE(symbol.st_info);
      if (section != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT || type == STT_TLS))
        sections_.at(section).symbol = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
    }
  }

  void read_relocations(Elf_Data* table, const GElf_Shdr& header) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(table, i, &relocation) != nullptr; ++i) {
      sections_.at(header.sh_info)
          .referred.push_back(section_of_symbol_.at(GELF_R_SYM(relocation.r_info)));
    }
  }

  std::string image_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::size_t names_ = 0;
  Elf_Data* large_indices_ = nullptr;
  std::vector<std::size_t> section_of_symbol_;
  std::vector<ObjectSection> sections_;
};

bool is_users(std::string_view variable) {
  constexpr std::string_view others[] = {"ringlet::detail::", "std::", "guard variable",
                                         "DW.ref.",           "__",    "ringlet_running_batch"};
  return !variable.empty() &&
         std::ranges::none_of(others, [&](auto start) { return variable.starts_with(start); });
}

/// Empty unless the symbol is an `enter_type`.
std::string actor_of(const std::string& symbol) {
  if (!symbol.starts_with("_ZN7ringlet6detail10enter_typeI")) return {};
  const std::string function = demangle_symbol(symbol);
  const std::size_t start = function.find('<') + 1;
  return function.substr(start, function.rfind(", ringlet::detail::ThreadGroup<") - start);
}

}  // namespace

std::map<std::string, std::string> variables_used_by_handlers(const std::filesystem::path& object) {
  const std::vector<ObjectSection> sections = SectionReader{object}.take_sections();
  std::map<std::string, std::string> variables;
  std::vector<bool> reached(sections.size());
  for (std::size_t first = 0; first < sections.size(); ++first) {
    const std::string actor = actor_of(sections[first].symbol);
    if (actor.empty()) continue;
    for (std::vector pending{first}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      if (reached[next]) continue;
      reached[next] = true;
      const ObjectSection& section = sections[next];
      if (!section.is_mutable) {
        pending.insert(pending.end(), section.referred.begin(), section.referred.end());
      } else if (std::string name = demangle_symbol(section.symbol); is_users(name)) {
        variables.emplace(std::move(name), actor);
      }
    }
  }
  return variables;
}

}  // namespace ringlet::detail
