#include "mailbox/journal.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <ringlet/error.hpp>
#include <utility>

#include "mailbox/key_text.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t longest_line = 1000;

spdlog::level::level_enum level_of(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels[static_cast<std::size_t>(level) % levels.size()];
}

std::string format_line(const JournalLine& line) {
  std::string_view texts = line.text.view();
  const auto take = [&](std::size_t size) {
    const std::string_view taken = texts.substr(0, size);
    texts.remove_prefix(taken.size());
    return taken;
  };
  const std::string_view format = take(line.format_size);
  if (line.count == 0) return std::string{format};

  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (u32 i = 0; i < line.count; ++i) {
    const u64 bits = line.values[i];
    switch (line.kinds[i]) {
      case ArgumentKind::natural:
        arguments.push_back(bits);
        break;
      case ArgumentKind::integer:
        arguments.push_back(static_cast<std::int64_t>(bits));
        break;
      case ArgumentKind::real:
        arguments.push_back(std::bit_cast<double>(bits));
        break;
      case ArgumentKind::single:
        arguments.push_back(static_cast<float>(std::bit_cast<double>(bits)));
        break;
      case ArgumentKind::boolean:
        arguments.push_back(bits != 0);
        break;
      case ArgumentKind::character:
        arguments.push_back(static_cast<char>(bits));
        break;
      case ArgumentKind::text:
        arguments.push_back(std::string{take(bits)});
        break;
    }
  }
  try {
    std::string text;
    fmt::vformat_to_n(std::back_inserter(text), longest_line, format, arguments);
    return text;
  } catch (const fmt::format_error& error) {
    return fmt::format("{} [the format is wrong: {}]", format, error.what());
  }
}

}  // namespace

void Journal::name_group(Header first, std::string type_name, KeyKind key) {
  const std::lock_guard lock{mutex_};
  names_[first_id_of(first)] = {std::move(type_name), key};
}

std::string Journal::name_of(const JournalLine& line) {
  const std::lock_guard lock{mutex_};
  const auto& [type, key] = names_[first_id_of(line.site.self)];
  if (key == KeyKind::none) return fmt::format("{}[{}]", type, line.site.index);
  return fmt::format("{}[{}]", type, line.has_key ? printable(key_text(key, line.key)) : "?");
}

void Journal::write(const JournalLine& line) {
  if (line.kind == LineKind::log) {
    if (!actor_log().should_log(level_of(line.level))) return;
    actor_log().log(level_of(line.level), "{}: {}", name_of(line), printable(format_line(line)));
    return;
  }
  const auto code = static_cast<i32>(line.values[0]);
  const std::string name = name_of(line);
  if (line.kind == LineKind::failed) {
    log().warn("{}", ActorFailed{name + " failed", code, line.text}.what());
  } else if (line.kind == LineKind::malformed) {
    log().warn("{} got {}", name, MalformedMessage{static_cast<u32>(code), line.text}.what());
  } else {
    const ActorFailed failure{name + ", which has no living supervisor, failed", code, line.text};
    log().error("{}", failure.what());
    const std::lock_guard lock{mutex_};
    if (!escalation_) escalation_ = std::make_exception_ptr(failure);
  }
}

void Journal::throw_escalation() {
  const std::lock_guard lock{mutex_};
  if (escalation_) std::rethrow_exception(std::exchange(escalation_, nullptr));
}

}  // namespace ringlet::detail
