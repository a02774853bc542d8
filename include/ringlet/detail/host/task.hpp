#pragma once

#include <memory>
#include <utility>

namespace ringlet::detail {

/// A type-erased callable like `std::function`, but move-only, so that it can hold a Future.
template <class... Arguments>
class Task {
 public:
  Task() = default;

  template <class F>
  static Task of(F callable) {
    Task task;
    task.callable_ = std::make_unique<Holder<F>>(std::move(callable));
    return task;
  }

  explicit operator bool() const { return callable_ != nullptr; }
  void operator()(Arguments... arguments) const { callable_->call(arguments...); }

 private:
  struct Callable {
    virtual ~Callable() = default;
    virtual void call(Arguments... arguments) = 0;
  };

  template <class F>
  struct Holder final : Callable {
    explicit Holder(F&& callable) : held(std::move(callable)) {}
    void call(Arguments... arguments) override { held(arguments...); }

    F held;
  };

  std::unique_ptr<Callable> callable_;
};

}  // namespace ringlet::detail
