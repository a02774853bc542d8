// All the studies' actors share one kernel, as those of a large program would.
#pragma once

#include <ringlet/actors/anomaly_detector.hpp>
#include <ringlet/actors/shortest_paths.hpp>
#include <ringlet/actors/skynet.hpp>
#include <ringlet/actors/vector_search.hpp>

#include "../actors.hpp"
#include "../fixed_book.hpp"
#include "crowd_actors.hpp"
#include "savina_actors.hpp"

namespace bench {

RINGLET_ACTOR(SheetReader<64>, Sheet<64>);
RINGLET_ACTOR(SheetReader<512>, Sheet<512>);
RINGLET_ACTOR(SheetReader<8192>, Sheet<8192>);

}  // namespace bench
