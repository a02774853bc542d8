#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "mailbox/common/checkpoint_barrier.hpp"
#include "support/type_description.hpp"

namespace ringlet::detail {

inline constexpr std::size_t max_name_bytes = 255;

/// Throws InvalidArgument if the name is empty or too long.
void check_user_name(std::string_view name);

/// A named Sender's input offset, which checkpoints store.
struct Input {
  explicit Input(CheckpointBarrier& barrier) : checkpoint_barrier(barrier) {}

  CheckpointBarrier& checkpoint_barrier;
  std::atomic<u64> offset = 0;
  bool feeding = false;
  std::weak_ptr<Input> holder{};
};

/// A value from `System::remember`.
struct Remembered {
  TypeDescription type;
  std::vector<std::byte> bytes;

  RINGLET_FIELDS(type, bytes);
};

/// The inputs and the values that a system knows by name. Any thread may call it.
class Names {
 public:
  explicit Names(CheckpointBarrier& checkpoint_barrier) : checkpoint_barrier_(checkpoint_barrier) {}

  /// Throws InvalidArgument while another Sender has that name. This object must outlive the
  /// result.
  std::shared_ptr<Input> borrow_input(const std::string& name);
  std::map<std::string, u64> offsets() const;
  void set_offset(const std::string& name, u64 offset);

  void remember(const std::string& name, Remembered value);
  /// Throws InvalidArgument unless a value of that type is remembered under that name.
  std::vector<std::byte> recall(const std::string& name, const TypeDescription& type) const;
  std::map<std::string, Remembered> values() const;

 private:
  Input& input_for(const std::string& name);

  CheckpointBarrier& checkpoint_barrier_;
  mutable std::mutex mutex_;
  std::map<std::string, Input> inputs_;
  std::map<std::string, Remembered> values_;
};

}  // namespace ringlet::detail
