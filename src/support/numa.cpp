#include "support/numa.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <vector>

namespace ringlet::detail {

NumaPreference::NumaPreference(std::optional<unsigned> node) {
  int policy = 0;
  if (!node || syscall(SYS_get_mempolicy, &policy, nullptr, 0, nullptr, 0) != 0 ||
      policy != MPOL_DEFAULT)
    return;
  constexpr unsigned bits = sizeof(unsigned long) * CHAR_BIT;
  std::vector<unsigned long> mask(*node / bits + 1);
  mask.back() = 1UL << *node % bits;
  // The call reads one bit fewer than it is told.
  is_set_ = syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask.data(), mask.size() * bits + 1) == 0;
}

NumaPreference::~NumaPreference() {
  if (is_set_) syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
}

}  // namespace ringlet::detail
