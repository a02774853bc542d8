#pragma once

#include <exception>
#include <mutex>
#include <ringlet/journal.cuh>
#include <ringlet/traits.hpp>
#include <string>
#include <unordered_map>

namespace ringlet::detail {

/// Turns the node's lines into the log's, and keeps what was escalated to the host. Any thread may
/// call it.
class Journal {
 public:
  void name_group(Header first, std::string type_name, KeyKind key);

  void write(const JournalLine& line);

  /// Throws the first escalation since the last call, if there was one.
  void throw_escalation();

 private:
  struct Naming {
    std::string type;
    KeyKind key = KeyKind::none;
  };

  std::string name_of(const JournalLine& line);

  std::mutex mutex_;
  std::unordered_map<u32, Naming> names_;  ///< By group id, or by a pool's first.
  std::exception_ptr escalation_;
};

}  // namespace ringlet::detail
