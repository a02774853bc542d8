// PHOLD as a kernel written for that model alone.
#pragma once

#include "../examples/phold/model.hpp"

namespace bench::baseline {

struct PholdRun {
  phold::Outcome outcome;
  double seconds;  ///< They leave out the first events' scheduling, and the reading of the digests.
};

/// The ticks must stay below 2^32, and no process may have over 64 events at once.
PholdRun run_phold(const phold::Model& model, std::uint32_t end);

}  // namespace bench::baseline
