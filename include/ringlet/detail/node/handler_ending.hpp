// What a handler or a hook asks to happen once it returns: to stop, or to fail.
#pragma once

#include <ringlet/detail/node/timers.hpp>
#include <ringlet/notices.hpp>

namespace ringlet::detail {

/// Holds the arguments of `Context::fail`, and is uninitialised until `set` is called.
///
/// If they were kept in a Failure, a GPU would give each byte of the text a register in every
/// handler that can fail. The loop in `set` is not unrolled, which keeps the text in memory.
class FailureArguments {
 public:
  RINGLET_DETAIL_INLINE void set(std::int32_t code, std::string_view text) {
    const auto size = static_cast<u32>(text.size() < sizeof text_ ? text.size() : sizeof text_);
    code_ = code;
    size_ = size;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < size; ++i) text_[i] = text[i];
  }

  RINGLET_DETAIL_OUT_OF_LINE Failure failure() const {
    return {code_, std::string_view{text_, size_}};
  }

 private:
  std::int32_t code_;
  u32 size_;
  /// It has one byte more than a Failure's text, so that a longer text is cut between characters.
  char text_[decltype(Failure::text)::capacity + 1];
};

/// What a handler or a hook has asked for, once it has returned.
struct HandlerOutcome {
  bool stop;
  bool failed;
  Failure failure;
};

/// What a running handler or hook has asked for so far.
struct HandlerEnding {
  /// The arguments are a separate object, so that the members below can stay in registers.
  FailureArguments& arguments;
  bool stop = false;
  bool failed = false;
  SpareTimer spare{};  ///< Set before the handler runs. What it leaves here is freed.

  RINGLET_DETAIL_INLINE HandlerOutcome outcome() const {
    return {stop, failed, failed ? arguments.failure() : Failure{}};
  }
};

}  // namespace ringlet::detail
