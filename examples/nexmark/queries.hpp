// Each query, once on a timeline and once as a sequential program. Both give the same rows, but not
// in the same order.
#pragma once

#include <ringlet/system.hpp>

#include "input.hpp"

namespace nexmark {

enum class Query { local_sellers = 3, mean_prices = 4, hot_auctions = 5, sessions = 11 };

/// Feeds each stream from a thread of its own.
std::vector<Row> run_as_actors(ringlet::System& system, Query query, const Input& input);

/// Takes the batches in turn on one core, with hash tables. It sorts no records, since each of the
/// queries can take them in any order.
std::vector<Row> run_sequentially(Query query, const Input& input);

}  // namespace nexmark
