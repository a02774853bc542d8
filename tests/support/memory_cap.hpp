#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

namespace test {

/// While it lives, the process can take only 512 MiB more. Not under a sanitizer, which needs more.
class MemoryCap {
 public:
  MemoryCap() {
    getrlimit(RLIMIT_DATA, &before_);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    std::ifstream status{"/proc/self/statm"};
    rlim_t data_pages = 0;
    for (int field = 0; field < 6; ++field) status >> data_pages;
    const rlimit capped{data_pages * static_cast<rlim_t>(getpagesize()) + (512 << 20),
                        before_.rlim_max};
    setrlimit(RLIMIT_DATA, &capped);
#endif
  }
  ~MemoryCap() { setrlimit(RLIMIT_DATA, &before_); }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;

 private:
  rlimit before_{};
};

}  // namespace test
