// Calling a function on an object that may be in another rank's process.
//
// `Callee<Target>::call<&function>(arguments...)` gives `function(target, arguments...)`. If the
// target is in this process, that is a plain call. Otherwise the arguments and the result travel in
// frames, and so does what the function throws. All ranks have the same build of Ringlet, so a
// function is known everywhere by a hash of its mangled name.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <typeinfo>

#include "support/frame.hpp"

namespace ringlet::detail {

/// The way to one object in another process. Any thread may use it.
class CallChannel {
 public:
  virtual ~CallChannel() = default;

  /// Sends a call. The result waits for the reply, and returns or throws it.
  virtual std::function<Frame()> start(const Frame& call) = 0;
  /// Sends a call that gets no reply, even if it fails.
  virtual void tell(const Frame& call) = 0;
};

/// Runs a call that has come through a CallChannel, and puts its result in `out`.
void serve_call(void* target, Frame& call, Frame& out);

using CallServer = void (*)(void* target, Frame& in, Frame& out);
/// Returns the number by which `serve_call` knows the function.
u64 register_call(const std::type_info& function, CallServer server);

template <auto Function, class Target, class R, class... Arguments>
struct CallTraits {
  using Result = R;

  static void serve(void* target, Frame& in, Frame& out) {
    std::tuple<Arguments...> arguments;
    const auto run = [&](Arguments&... each) {
      (in.get(each), ...);
      return std::invoke(Function, *static_cast<Target*>(target), std::move(each)...);
    };
    if constexpr (std::is_void_v<R>) {
      std::apply(run, arguments);
    } else {
      out.put(std::apply(run, arguments));
    }
  }

  static inline const u64 number = register_call(typeid(CallTraits), &serve);

  static Frame frame_of(const Arguments&... arguments) { return Frame::of(number, arguments...); }
};

template <auto Function, class Target, class R, class... Arguments>
CallTraits<Function, Target, R, std::decay_t<Arguments>...> call_traits(R (*)(Target&,
                                                                              Arguments...));
template <auto Function, class Target, class R, class... Arguments>
CallTraits<Function, Target, R, std::decay_t<Arguments>...> call_traits(
    R (Target::*)(Arguments...));

template <auto Function>
using CallOf = decltype(call_traits<Function>(Function));
template <auto Function>
using ResultOf = typename CallOf<Function>::Result;

/// An object of this process or of another.
template <class Target>
class Callee {
 public:
  explicit Callee(Target& local) : local_(&local) {}
  explicit Callee(std::shared_ptr<CallChannel> remote) : remote_(std::move(remote)) {}

  bool is_local() const { return local_ != nullptr; }

  /// Starts a remote call, and returns what waits for its result. A local call runs in that wait.
  template <auto Function, class... Arguments>
  std::function<ResultOf<Function>()> start(const Arguments&... arguments) const {
    if (is_local())
      return [local = local_, arguments...] { return std::invoke(Function, *local, arguments...); };
    return [reply = remote_->start(CallOf<Function>::frame_of(arguments...))] {
      if constexpr (std::is_void_v<ResultOf<Function>>) {
        reply();
      } else {
        return reply().template get<ResultOf<Function>>();
      }
    };
  }

  template <auto Function, class... Arguments>
  ResultOf<Function> call(const Arguments&... arguments) const {
    if (is_local()) return std::invoke(Function, *local_, arguments...);
    return start<Function>(arguments...)();
  }

  /// Does not wait for a remote call, and does not learn whether it failed.
  template <auto Function, class... Arguments>
  void tell(const Arguments&... arguments) const {
    is_local() ? static_cast<void>(std::invoke(Function, *local_, arguments...))
               : remote_->tell(CallOf<Function>::frame_of(arguments...));
  }

 private:
  Target* local_ = nullptr;
  std::shared_ptr<CallChannel> remote_;
};

/// Waits for all those calls, and then returns their results or throws the first error.
template <class R>
auto await_all(const std::vector<std::function<R()>>& calls) {
  std::vector<std::conditional_t<std::is_void_v<R>, std::byte, R>> results;
  std::exception_ptr error;
  for (const std::function<R()>& call : calls) {
    try {
      if constexpr (std::is_void_v<R>) {
        call();
      } else {
        results.push_back(call());
      }
    } catch (const std::exception&) {
      if (!error) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
  if constexpr (!std::is_void_v<R>) return results;
}

/// Makes the same call on all those objects at once.
template <auto Function, class Target, class... Arguments>
auto call_each(std::span<const Callee<Target>> callees, const Arguments&... arguments) {
  std::vector<std::function<ResultOf<Function>()>> calls;
  for (const Callee<Target>& callee : callees)
    calls.push_back(callee.template start<Function>(arguments...));
  return await_all(calls);
}

}  // namespace ringlet::detail
