#include "launcher/cooperative.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

unsigned wanted_blocks(const GridWish& wish, unsigned sms) {
  return std::clamp(static_cast<unsigned>(std::lround(wish.share * sms)), wish.min_blocks,
                    wish.max_blocks);
}

}  // namespace

unsigned cooperative_blocks(const GridWish& wish, unsigned sms, unsigned resident_per_sm) {
  const unsigned resident = sms * resident_per_sm;
  if (resident < wish.min_blocks + wish.spare_blocks) {
    throw BackendUnavailable{
        fmt::format("the kernel needs {} blocks of {} threads at once, and this GPU can hold {}",
                    wish.min_blocks + wish.spare_blocks, wish.threads, resident)};
  }
  return std::min(wanted_blocks(wish, sms), resident - wish.spare_blocks);
}

LaunchShape cooperative_shape(const cuda::Context& context, CUfunction kernel,
                              const GridWish& wish) {
  const auto sms =
      static_cast<unsigned>(context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  const cuda::Context::Scope scope{context};
  const unsigned shared_bytes = wish.shared_bytes(wanted_blocks(wish, sms));
  cuda::check(
      cuda::driver().cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(shared_bytes)),
      "allowing a kernel its shared memory");
  int per_sm = 0;
  cuda::check(cuda::driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &per_sm, kernel, static_cast<int>(wish.threads), shared_bytes),
              "querying a kernel's occupancy");
  const unsigned blocks = cooperative_blocks(wish, sms, static_cast<unsigned>(per_sm));
  return {blocks, wish.threads, wish.shared_bytes(blocks)};
}

}  // namespace ringlet::detail
