#include "runtime/nodes/local_station.hpp"

#include <algorithm>
#include <ringlet/error.hpp>

#include "runtime/holdings.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t strand_bytes = RingBuffer::bytes_for(strand_words);

}  // namespace

LocalStation::LocalStation(std::vector<std::unique_ptr<LocalBackend>> backends, bool peer_access)
    : backends_(std::move(backends)), progress_(size()) {
  for (const auto& a : backends_) {
    for (const auto& b : backends_) {
      const bool allowed = peer_access || a->kind() == Backend::cpu;
      peers_.push_back(a == b || (allowed && a->reach(*b) && b->reach(*a)));
    }
  }
  const auto gpu = std::find_if(backends_.begin(), backends_.end(),
                                [](const auto& each) { return each->kind() == Backend::cuda; });
  if (gpu != backends_.end()) first_gpu_ = (*gpu)->device();
  allocate_host_ = (gpu != backends_.end() ? *gpu : backends_.front())->host_allocator();
  shared_ = allocate_host_(sizeof(Shared), "reports");
  shared().control = {first_ticket, first_ticket, 0};
}

Memory LocalStation::allocate_common(std::size_t bytes, std::string_view purpose) {
  return all_are_peers() ? node(0).allocate(bytes, purpose)
                         : allocate_host_(std::max<std::size_t>(bytes, 1), purpose);
}

void LocalStation::check_common(std::span<const std::byte> memory) {
  const bool has_cpu = std::any_of(backends_.begin(), backends_.end(),
                                   [](const auto& each) { return each->kind() == Backend::cpu; });
  for (const auto& backend : backends_) backend->check_reachable(memory, has_cpu);
}

RingBuffer LocalStation::ring_in(const Memory& link, u32 strand) const {
  return {reinterpret_cast<RingCursors*>(link.get() + strand * strand_bytes), strand_words};
}

std::vector<Wiring> LocalStation::wire(const LinkPlan& plan) {
  const auto nodes = static_cast<u32>(plan.station_of_node.size());
  const auto first = static_cast<u32>(
      std::find(plan.station_of_node.begin(), plan.station_of_node.end(), plan.station) -
      plan.station_of_node.begin());
  const auto is_here = [&](u32 number) { return plan.station_of_node[number] == plan.station; };
  for (u32 place = 0; place < size(); ++place) {
    wirings_.push_back(
        {{first + place, nodes, plan.strands, node(place).shape().link_blocks}, &shared().control});
  }
  if (nodes == 1) return wirings_;

  // For each node, its rings going out and then those coming in.
  const std::size_t count = wirings_.front().links.count();
  std::vector rings(size(), std::vector<RingBuffer>(2 * count));
  std::vector<Crossing> crossings;
  for (u32 from = 0; from < nodes; ++from) {
    for (u32 to = 0; to < nodes; ++to) {
      if (from == to || (!is_here(from) && !is_here(to))) continue;
      // A ring lies with its reader, which polls it.
      const bool within = is_here(from) && is_here(to);
      NodeBackend* device =
          within && are_peers(from - first, to - first) ? &node(to - first) : nullptr;
      constexpr std::string_view purpose = "a link between nodes";
      const std::size_t bytes = plan.strands * strand_bytes;
      links_.push_back(
          {device != nullptr ? device->allocate(bytes, purpose) : allocate_host_(bytes, purpose),
           device});
      for (u32 strand = 0; strand < plan.strands; ++strand) {
        const RingBuffer ring = ring_in(links_.back().memory, strand);
        if (is_here(from))
          rings[from - first][wirings_[from - first].links.number(to, strand)] = ring;
        if (is_here(to))
          rings[to - first][count + wirings_[to - first].links.number(from, strand)] = ring;
        if (!within) crossings.push_back({ring, from, to, strand});
      }
    }
  }
  for (u32 place = 0; place < size(); ++place) {
    constexpr std::string_view purpose = "the table of links";
    Links& links = wirings_[place].links;
    auto* table = as<RingBuffer>(
        tables_.emplace_back(node(place).allocate(2 * count * sizeof(RingBuffer), purpose)));
    store<RingBuffer>(node(place), table, rings[place]);
    links.out = table;
    links.in = table + count;
    links.states = as<StrandState>(
        tables_.emplace_back(node(place).allocate(count * sizeof(StrandState), purpose)));
  }
  empty_link_ = map_host_memory(plan.strands * strand_bytes, "a link between nodes");
  for (u32 strand = 0; strand < plan.strands; ++strand) ring_in(empty_link_, strand).reset();
  empty_rings();
  if (carrier_) carrier_->connect(plan, std::move(crossings));
  return wirings_;
}

void LocalStation::empty_rings() {
  const u32 strands = wirings_.front().links.strands;
  for (const auto& [memory, device] : links_) {
    const std::span to{memory.get(), strands * strand_bytes};
    if (device != nullptr) {
      device->write(to, empty_link_.get());
    } else {
      std::copy_n(empty_link_.get(), to.size(), to.data());
    }
  }
  for (u32 place = 0; place < size(); ++place) {
    const Links& links = wirings_[place].links;
    store<StrandState>(node(place), links.states, std::vector<StrandState>(links.count()));
  }
}

std::vector<u32> LocalStation::reset_links() {
  if (carrier_) return carrier_->restart([&] { empty_rings(); });
  empty_rings();
  return {};
}

std::vector<BodyRing> LocalStation::open_bodies(u32 units) {
  const u32 count = 1 + size() + (carrier_ ? 1 : 0);
  if (!bodies_) bodies_ = allocate_host_(sizeof(BodyLabel) * units * count, "Options::body_bytes");
  std::vector<BodyRing> rings;
  for (u32 i = 1; i < count; ++i)
    rings.push_back({as<BodyLabel>(bodies_), nullptr, units, i * units});
  if (carrier_) carrier_->open_bodies(rings.back());
  rings.resize(size());
  return rings;
}

void LocalStation::launch(std::span<const Node> nodes, const Lease& lease) {
  for (u32 place = 0; place < size(); ++place) {
    Lease own = lease;
    own.report = &shared().reports[place][lease.number % 2];
    if (nodes[place].links.self != gateway) std::fill_n(own.lanes, max_lanes, nullptr);
    node(place).launch(nodes[place], own);
    progress_[place].launched = lease.number;
  }
}

LeaseReport LocalStation::await(u32 lease_number) {
  for (u32 place = 0; place < size(); ++place)
    node(place).await(progress_[place].awaited = lease_number);
  LeaseReport sum = shared().reports[0][lease_number % 2];
  for (u32 place = 1; place < size(); ++place)
    add_report(sum, shared().reports[place][lease_number % 2]);

  // A request that fell 2^31 leases behind would look new again.
  cut_short(lease_number, true);
  return sum;
}

void LocalStation::settle() noexcept {
  for (u32 place = 0; place < size(); ++place) {
    Progress& progress = progress_[place];
    cut_short(progress.launched, true);
    while (progress.awaited != progress.launched) {
      try {
        node(place).await(++progress.awaited);
      } catch (const Error&) {
        // The first failure has been reported.
      }
    }
  }
}

void LocalStation::cut_short(u32 lease_number, bool at_once) {
  const std::lock_guard lock{control_mutex_};
  const auto raise = [&](u32& through) {
    if (ahead(observe(through), lease_number) < 0) publish(through, lease_number);
  };
  if (at_once) raise(shared().control.stop);
  raise(shared().control.hurry);
}

}  // namespace ringlet::detail
