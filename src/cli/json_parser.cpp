#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "cli/json.hpp"
#include "cli/json_number.hpp"

namespace ringlet::cli {
namespace {

using nlohmann::json;

constexpr std::size_t deepest_json = 32;

/// Builds the value of a text, with each number as it is written.
class JsonBuilder final : public nlohmann::json_sax<json> {
 public:
  explicit JsonBuilder(json& root) : root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  // The parser calls this for an integer that starts with a minus, so a zero here was "-0".
  bool number_integer(std::int64_t value) override {
    return add(number_from_text(value == 0 ? "-0" : std::to_string(value)));
  }
  bool number_unsigned(std::uint64_t value) override {
    return add(number_from_text(std::to_string(value)));
  }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(number_from_text(text));
  }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(json::binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return enter(json::object()); }
  bool start_array(std::size_t /*size*/) override { return enter(json::array()); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (open_.back()->contains(name))
      throw InvalidArgument{fmt::format("'{}' stands twice in one object", name.substr(0, 200))};
    name_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::string_view text = error.what();
    const std::size_t reason = text.find(" - ");
    throw InvalidArgument{
        fmt::format("not JSON in UTF-8, at byte {}: {}", position,
                    text.substr(reason != text.npos ? reason + 3 : text.find("] ") + 2, 200))};
  }

 private:
  json& place_of_next() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[name_];
  }

  bool add(json value) {
    place_of_next() = std::move(value);
    return true;
  }

  bool enter(json empty) {
    open_.push_back(&(place_of_next() = std::move(empty)));
    if (open_.size() <= deepest_json) return true;
    throw InvalidArgument{fmt::format("the JSON is nested over {} deep", deepest_json)};
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  json& root_;
  std::vector<json*> open_;
  std::string name_;
};

}  // namespace

json parse_json(std::string_view text) {
  // The parser would take a zero byte for the end of the text.
  if (const std::size_t zero = text.find('\0'); zero != text.npos)
    throw InvalidArgument{fmt::format("not JSON in UTF-8: byte {} is zero", zero + 1)};
  json value;
  JsonBuilder builder{value};
  json::sax_parse(text, &builder);
  return value;
}

}  // namespace ringlet::cli
