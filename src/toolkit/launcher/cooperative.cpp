#include "toolkit/launcher/cooperative.hpp"

#include <fmt/format.h>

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

unsigned cooperative_blocks(const GridWish& wish, unsigned sms, unsigned resident) {
  if (resident < wish.min_blocks + wish.spare_blocks) {
    throw BackendUnavailable{
        fmt::format("the kernel needs {} blocks of {} threads at once, and this GPU can hold {}",
                    wish.min_blocks + wish.spare_blocks, wish.threads, resident)};
  }
  return std::min(wanted_blocks(wish, sms), resident - wish.spare_blocks);
}

gpu::Shape cooperative_shape(const gpu::Kernel& kernel, const GridWish& wish) {
  const unsigned sms = kernel.device().limits().multiprocessors;
  const unsigned resident =
      kernel.max_cooperative_blocks({wish.threads}, wish.shared_bytes(wanted_blocks(wish, sms)));
  const unsigned blocks = cooperative_blocks(wish, sms, resident);
  return {{blocks}, {wish.threads}, wish.shared_bytes(blocks), true};
}

}  // namespace ringlet::detail
