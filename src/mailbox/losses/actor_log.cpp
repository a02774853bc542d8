#include "mailbox/losses/actor_log.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <ringlet/error.hpp>
#include <utility>

#include "mailbox/losses/key_text.hpp"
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

std::string format_line(const LogLine& line) {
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

std::string actor_of(const LogLine& line, const ReceiverName& group) {
  if (group.key == KeyKind::none) return fmt::format("{}[{}]", group.type, line.site.index);
  return fmt::format("{}[{}]", group.type,
                     line.has_key ? printable(key_text(group.key, line.key)) : "?");
}

std::string failure_text(const LogLine& line, const ReceiverName& group) {
  const auto code = static_cast<i32>(line.values[0]);
  const std::string actor = actor_of(line, group);
  if (line.kind == LineKind::malformed)
    return fmt::format("{} got {}", actor,
                       MalformedMessage{static_cast<u32>(code), line.text}.what());
  return ActorFailed{actor + " failed", code, line.text}.what();
}

}  // namespace

void ActorLog::write(const LogLine& line) {
  if (line.kind == LineKind::log && !actor_log().should_log(level_of(line.level))) return;
  if (line.kind == LineKind::uncaught)
    return dead_letters_.note_exception(
        {static_cast<i32>(line.values[0]), std::string_view{line.text}});
  const auto group = names_.of(line.site.self);
  if (line.kind == LineKind::log) {
    actor_log().log(level_of(line.level), "{}: {}", actor_of(line, *group),
                    printable(format_line(line)));
    return;
  }
  const std::string kind = fmt::format("actor log {} {}", static_cast<int>(line.kind), group->type);
  if (line.kind != LineKind::escalated) {
    status_.log_limiter.submit(kind, 1, [line, group](u64 events) {
      log().warn("{}{}", failure_text(line, *group), and_others(events));
    });
    return;
  }
  const ActorFailed failure{actor_of(line, *group) + ", which has no living supervisor, failed",
                            static_cast<i32>(line.values[0]), line.text};
  status_.log_limiter.submit(
      kind, 1, [failure](u64 events) { log().error("{}{}", failure.what(), and_others(events)); });
  const std::lock_guard lock{mutex_};
  if (!escalation_) escalation_ = std::make_exception_ptr(failure);
}

void ActorLog::throw_escalation() {
  const std::lock_guard lock{mutex_};
  if (escalation_) std::rethrow_exception(std::exchange(escalation_, nullptr));
}

}  // namespace ringlet::detail
