// The generated input: one stream for each feeding thread, out of order and with watermarks.
#pragma once

#include <vector>

#include "records.hpp"

namespace nexmark {

template <class Record>
struct Column {
  std::vector<Record> records;
  std::vector<Time> times;
};

struct Batch {
  Column<Person> people;
  Column<Auction> auctions;
  Column<Bid> bids;
  Time watermark = 0;  ///< No later batch of the stream has an earlier record.
};

struct Workload {
  std::uint64_t records;
  std::uint64_t per_second;
  std::uint32_t streams;
  std::uint64_t seed;
};

/// Batch `i` belongs to the stream `i % streams`.
struct Input {
  std::vector<Batch> batches;
  std::uint32_t streams;
  Time spacing;  ///< From one record to the next.
};

/// Of every 50 records, one is a person, three are auctions and the rest are bids. Half of the bids
/// are for a hot auction, and three quarters are from a hot bidder. Each batch is shuffled, and one
/// record in ten is held back for its stream's next batch.
Input generate(const Workload& workload);

}  // namespace nexmark
