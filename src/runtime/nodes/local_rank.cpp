#include "runtime/nodes/local_rank.hpp"

#include <algorithm>
#include <ringlet/error.hpp>

#include "runtime/allocation_set.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t channel_bytes = RingBuffer::bytes_for(channel_words);

}  // namespace

LocalRank::LocalRank(std::vector<std::unique_ptr<LocalBackend>> backends, bool peer_access)
    : backends_(std::move(backends)) {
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
  std::ranges::fill(shared().controls, LeaseControl{});
}

LocalRank::~LocalRank() { end_leases(); }

Allocator LocalRank::host_allocator(u32 place) const {
  const LocalBackend& backend = *backends_[place];
  return backend.kind() == Backend::cuda ? backend.host_allocator() : allocate_host_;
}

Memory LocalRank::allocate_common(u32 place, std::size_t bytes, std::string_view purpose) {
  return all_are_peers() ? node(place).allocate(bytes, purpose)
                         : host_allocator(place)(std::max<std::size_t>(bytes, 1), purpose);
}

// A GPU's driver copies between any two kinds of memory in its process.
void LocalRank::copy(u32 to_place, std::byte* to, u32 from_place, const std::byte* from,
                     std::size_t bytes) {
  node(node(to_place).kind() == Backend::cuda ? to_place : from_place).copy({to, bytes}, from);
}

void LocalRank::check_common(std::span<const std::byte> memory) {
  const bool has_cpu = std::any_of(backends_.begin(), backends_.end(),
                                   [](const auto& each) { return each->kind() == Backend::cpu; });
  for (const auto& backend : backends_) backend->check_reachable(memory, has_cpu);
}

RingBuffer LocalRank::ring_in(const Memory& link, u32 channel) const {
  return {reinterpret_cast<RingCursors*>(link.get() + channel * channel_bytes), channel_words};
}

std::vector<NodeLinks> LocalRank::connect_links(const LinkPlan& plan) {
  const auto nodes = static_cast<u32>(plan.rank_of_node.size());
  const auto first =
      static_cast<u32>(std::find(plan.rank_of_node.begin(), plan.rank_of_node.end(), plan.rank) -
                       plan.rank_of_node.begin());
  const auto is_here = [&](u32 number) { return plan.rank_of_node[number] == plan.rank; };
  for (u32 place = 0; place < size(); ++place) {
    const Links links{.self = first + place,
                      .nodes = nodes,
                      .channels = plan.channels,
                      .host_channels = plan.host_channels,
                      .blocks = node(place).shape().link_blocks,
                      .local = {first, size()}};
    node_links_.push_back({links, &shared().controls[place]});
    for (u32 index = 0; egress_rings_ != nullptr && index < egress_ring_count; ++index)
      node_links_.back().egress_rings[index] = egress_rings_->ring(place, index);
  }
  if (nodes == 1) return node_links_;

  // Each node's table lists its outgoing rings, and then its incoming ones.
  const std::size_t count = node_links_.front().links.count();
  std::vector rings(size(), std::vector<RingBuffer>(2 * count));
  std::vector<RemoteChannel> remote_channels;
  for (u32 from = 0; from < nodes; ++from) {
    for (u32 to = 0; to < nodes; ++to) {
      if (from == to || (!is_here(from) && !is_here(to))) continue;
      // Between peers, a ring lies in the memory of its reader, which polls it. Any other ring lies
      // in host memory, near its reader if that is here.
      const bool within = is_here(from) && is_here(to);
      NodeBackend* device =
          within && are_peers(from - first, to - first) ? &node(to - first) : nullptr;
      constexpr std::string_view purpose = "a link between nodes";
      const std::size_t bytes = plan.channels * channel_bytes;
      const Allocator on_host = host_allocator((is_here(to) ? to : from) - first);
      links_.push_back(
          {device != nullptr ? device->allocate(bytes, purpose) : on_host(bytes, purpose), device});
      for (u32 channel = 0; channel < plan.channels; ++channel) {
        const RingBuffer ring = ring_in(links_.back().memory, channel);
        if (is_here(from))
          rings[from - first][node_links_[from - first].links.number(to, channel)] = ring;
        if (is_here(to))
          rings[to - first][count + node_links_[to - first].links.number(from, channel)] = ring;
        if (!within) remote_channels.push_back({ring, from, to, channel});
      }
    }
  }
  for (u32 place = 0; place < size(); ++place) {
    constexpr std::string_view purpose = "the table of links";
    Links& links = node_links_[place].links;
    auto* table = as<RingBuffer>(
        tables_.emplace_back(node(place).allocate(2 * count * sizeof(RingBuffer), purpose)));
    store<RingBuffer>(node(place), table, rings[place]);
    links.out = table;
    links.in = table + count;
    links.states = as<ChannelState>(
        tables_.emplace_back(node(place).allocate(count * sizeof(ChannelState), purpose)));
  }
  empty_link_ = map_host_memory(plan.channels * channel_bytes, "a link between nodes");
  for (u32 channel = 0; channel < plan.channels; ++channel) ring_in(empty_link_, channel).reset();
  empty_rings();
  if (transport_) {
    transport_->connect(plan, std::move(remote_channels),
                        [this, first](u32 number) { threads_[number - first].note_input(); });
  }
  return node_links_;
}

void LocalRank::empty_rings() {
  const u32 channels = node_links_.front().links.channels;
  for (const auto& [memory, device] : links_) {
    const std::span to{memory.get(), channels * channel_bytes};
    if (device != nullptr) {
      device->write(to, empty_link_.get());
    } else {
      std::copy_n(empty_link_.get(), to.size(), to.data());
    }
  }
  for (u32 place = 0; place < size(); ++place) {
    const Links& links = node_links_[place].links;
    store<ChannelState>(node(place), links.states, std::vector<ChannelState>(links.count()));
  }
}

std::vector<u32> LocalRank::reset_links() {
  if (transport_) return transport_->restart([&] { empty_rings(); });
  empty_rings();
  return {};
}

std::vector<BodyRing> LocalRank::open_bodies(u32 units) {
  const u32 count = 1 + size() + (transport_ ? 1 : 0);
  if (!bodies_) bodies_ = allocate_host_(sizeof(BodyHeader) * units * count, "Options::body_bytes");
  std::vector<BodyRing> rings;
  for (u32 i = 1; i < count; ++i)
    rings.push_back({as<BodyHeader>(bodies_), nullptr, units, i * units});
  if (transport_) transport_->open_bodies(rings.back());
  rings.resize(size());
  return rings;
}

void LocalRank::start_leases(std::span<const Node> nodes, LeaseTerms terms,
                             LaunchListener& listener) {
  listener_ = &listener;
  for (u32 place = 0; place < size(); ++place) {
    threads_.emplace_back(node(place), nodes[place], shared().reports[place], terms,
                          static_cast<LaunchListener&>(*this), simulator_);
  }
}

void LocalRank::end_leases() {
  for (LaunchThread& thread : threads_) thread.join();
}

void LocalRank::receive(const NodeNews& news) {
  if (size() > 1) {
    const std::lock_guard lock{running_mutex_};
    const bool was_any = running_.any();
    running_[news.node - node_links_.front().links.self] = news.running;
    if (running_.any() != was_any) {
      for (LaunchThread& thread : threads_) thread.set_peers_running(!was_any);
    }
  }
  listener_->receive(news);
}

}  // namespace ringlet::detail
