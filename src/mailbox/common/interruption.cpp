#include "mailbox/common/interruption.hpp"

namespace ringlet::detail {

InterruptionScope::Test& InterruptionScope::current() {
  thread_local Test test = nullptr;
  return test;
}

}  // namespace ringlet::detail
