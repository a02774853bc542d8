#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/deadline.hpp"
#include "support/named_layout.hpp"

namespace ringlet::detail {

inline constexpr std::size_t max_name_bytes = 255;

/// Throws InvalidArgument if it is empty or too long.
void check_user_name(std::string_view name);

/// A named Sender's offset. Its feeds and the checkpoints take turns, and a waiting checkpoint goes
/// first.
class Input {
 public:
  u64 offset() const;

  void begin_feed();
  /// With no offset, the feed failed.
  void end_feed(std::optional<u64> offset);

  /// No feed starts until `resume`. False if one was still under way at the deadline.
  bool suspend(Deadline deadline);
  void resume();
  /// While it is suspended.
  void set_offset(u64 offset);

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::thread::id feeder_;
  bool suspended_ = false;
  u64 offset_ = 0;
};

struct Remembered {
  NamedLayout type;
  std::vector<std::byte> bytes;
};

/// The inputs and the values that a system knows by name. Any thread may call it.
class Names {
 public:
  /// While it lives, no feed is under way, and no name gets its first Sender.
  class Stillness {
   public:
    Stillness(Names& names, Deadline deadline);
    ~Stillness() { resume(); }
    Stillness(const Stillness&) = delete;
    Stillness& operator=(const Stillness&) = delete;

    /// False if a feed was still under way at the deadline.
    bool reached() const { return reached_; }
    std::map<std::string, u64> offsets() const;
    void set_offset(const std::string& name, u64 offset);

   private:
    void resume();

    Names& names_;
    std::lock_guard<std::mutex> lock_;
    bool reached_ = true;
  };

  /// Throws InvalidArgument while another holder of that name exists. The names must outlive it.
  std::shared_ptr<Input> borrow_input(const std::string& name);

  void remember(const std::string& name, Remembered value);
  /// Throws InvalidArgument if there is none of that type.
  std::vector<std::byte> recall(const std::string& name, const NamedLayout& type) const;
  std::map<std::string, Remembered> values() const;

 private:
  struct Slot {
    Input input;
    std::weak_ptr<Input> holder;
  };

  std::mutex inputs_mutex_;
  std::map<std::string, Slot> inputs_;
  mutable std::mutex values_mutex_;
  std::map<std::string, Remembered> values_;
};

}  // namespace ringlet::detail
