// Mapping the host's own memory, for the CPU backend and for drafts of a GPU's tables.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <ringlet/error.hpp>

#include "backend/backend.hpp"

namespace ringlet::detail {
namespace {

[[noreturn]] void throw_no_host_memory(std::size_t bytes, std::string_view purpose) {
  throw OutOfMemory{fmt::format("no host memory for {}: {} bytes", purpose, bytes)};
}

Memory map_memory(std::size_t bytes, std::string_view purpose, int flags,
                  int access = PROT_READ | PROT_WRITE) {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  void* mapped = mmap(nullptr, size, access, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (mapped == MAP_FAILED) throw_no_host_memory(bytes, purpose);
  return {static_cast<std::byte*>(mapped), [size](std::byte* data) { munmap(data, size); }};
}

/// The system clears each page, and gives it memory, when it is first used.
class HostRange final : public ReservedRange {
 public:
  HostRange(std::size_t bytes, std::string_view purpose)
      : memory_(map_memory(bytes, purpose, MAP_NORESERVE, PROT_NONE)) {}

  std::byte* data() const override { return memory_.get(); }

  void extend_to(std::size_t bytes, std::string_view purpose) override {
    if (mprotect(data(), bytes, PROT_READ | PROT_WRITE) != 0) throw_no_host_memory(bytes, purpose);
  }
  bool starts_cleared() const override { return true; }
  void clear(std::span<std::byte> /*memory*/) override {}

 private:
  Memory memory_;
};

struct HostArrays {
  explicit HostArrays(const GrowthPlan& plan)
      : grower(plan, static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2),
               growth, [&](std::size_t bytes) {
                 return std::make_unique<HostRange>(bytes, plan.purpose);
               }) {}

  Growth growth{};
  ArrayGrower grower;
};

}  // namespace

Memory map_host_memory(std::size_t bytes, std::string_view purpose) {
  return map_memory(bytes, purpose, 0);
}

Memory map_sparse_memory(std::size_t bytes, std::string_view purpose) {
  return map_memory(bytes, purpose, MAP_NORESERVE);
}

GrowingArrays map_growing_memory(const GrowthPlan& plan) {
  const auto made = std::make_shared<HostArrays>(plan);
  return made->grower.arrays(made);
}

}  // namespace ringlet::detail
