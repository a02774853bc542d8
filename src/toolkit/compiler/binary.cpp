#include "toolkit/compiler/binary.hpp"

#include <fmt/format.h>

#include "support/printable.hpp"
#include "support/type_description.hpp"
#include "support/type_name.hpp"

namespace ringlet {
namespace detail {
namespace {

std::string signature_of(const std::string& symbol) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string text = demangle_symbol(symbol);
  if (text.starts_with("void ")) text.erase(0, text.find(' ') + 1);
  for (std::size_t at = 0; (at = text.find(unnamed)) != std::string::npos;) {
    text.erase(at, unnamed.size());
  }
  return text;
}

bool is_called(const std::string& symbol, const std::string& name) {
  const std::string whole = without_spaces(signature_of(symbol));
  const std::string instance = whole.substr(0, start_of_last_brackets(whole, '(', ')'));
  return name == symbol || name == whole || name == instance ||
         name == instance.substr(0, start_of_last_brackets(instance, '<', '>'));
}

std::string signatures_of(const std::vector<std::string>& symbols) {
  std::string list;
  for (const std::string& symbol : symbols)
    list += (list.empty() ? "" : "; ") + signature_of(symbol);
  return list;
}

std::vector<std::string> all_symbols(const BinaryState& binary) {
  std::vector<std::string> symbols;
  symbols.reserve(binary.kernels.size());
  for (const auto& [symbol, kinds] : binary.kernels) symbols.push_back(symbol);
  return symbols;
}

}  // namespace

std::size_t start_of_last_brackets(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return std::string_view::npos;
  int depth = 0;
  for (std::size_t at = text.size(); at-- != 0;) {
    if (text[at] == close) ++depth;
    if (text[at] == open && --depth == 0) return at;
  }
  return std::string_view::npos;
}

std::vector<std::string> BinaryState::symbols_for(std::string_view name) const {
  const std::string given{name};
  if (const auto found = entry_points.find(given); found != entry_points.end()) {
    return {found->second};
  }
  std::string wanted = without_spaces(given);
  if (wanted.starts_with("::")) wanted.erase(0, 2);
  std::vector<std::string> symbols = all_symbols(*this);
  std::erase_if(symbols, [&](const std::string& symbol) { return !is_called(symbol, wanted); });
  return symbols;
}

std::string BinaryState::describe_kernels() const {
  if (kernels.empty()) return "it has no kernels, and a template's instance must be an entry point";
  return "its kernels are " + signatures_of(all_symbols(*this));
}

}  // namespace detail

namespace gpu {

std::span<const std::byte> Binary::cubin() const { return std::as_bytes(std::span{state_->cubin}); }

const std::string& Binary::architecture() const { return state_->architecture; }

const std::string& Binary::log() const { return state_->log; }

std::string Binary::mangled_name(std::string_view name) const {
  const std::vector<std::string> symbols = mangled_names(name);
  if (symbols.size() == 1) return symbols.front();
  throw InvalidArgument{symbols.empty()
                            ? fmt::format("the binary has no kernel '{}': {}",
                                          detail::printable(name), state_->describe_kernels())
                            : fmt::format("'{}' names several kernels; choose one of {}", name,
                                          detail::signatures_of(symbols))};
}

std::vector<std::string> Binary::mangled_names(std::string_view name) const {
  return state_->symbols_for(name);
}

std::vector<std::string> Binary::mangled_names() const { return detail::all_symbols(*state_); }

}  // namespace gpu
}  // namespace ringlet
