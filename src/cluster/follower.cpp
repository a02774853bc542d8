// A follower is a rank other than the leader. It has no System of its own: for each of the leader's
// systems it keeps a HostedSystem, and serves the calls in calls.hpp on that system's nodes.
//
// The exchange thread must not block, so it passes every call that may block to another thread:
// - Each node has its launch thread, which takes orders without blocking and sends its news.
// - A compilation and a watchdog's snapshot each get a thread of their own, so that they neither
//   wait for other calls nor hold them up.
// - The main thread, which called `follow`, serves the rest in order. Only it starts and ends
//   systems.
//
// The races:
// - A system ends while another thread serves one of its calls. The exchange thread schedules a
//   call under the lock that guards `systems_`, and a HostedSystem's destructor waits for its
//   threads. A later call for those threads finds no system, and is dropped.
// - The program ends while a system still runs. The follower cuts its leases short, and launches
//   no more. If a handler still has not returned after `silence_timeout`, it aborts the job.
#include "cluster/follower.hpp"

#include <blockingconcurrentqueue.h>
#include <fmt/format.h>

#include "backend/modules.hpp"
#include "cluster/calls.hpp"
#include "cluster/definitions.hpp"
#include "cluster/mpi_transport.hpp"

namespace ringlet::detail {
namespace {

/// The exchange thread pushes jobs, and one other thread runs them in that order.
class JobQueue {
 public:
  void push(std::function<void()> job) {
    if (!queue_.enqueue(producer_, std::move(job))) throw std::bad_alloc{};
  }
  /// Makes `run` return. Jobs that are pushed after this never run.
  void close() { push({}); }

  void run() {
    std::function<void()> job;
    for (queue_.wait_dequeue(job); job; queue_.wait_dequeue(job)) std::exchange(job, {})();
  }

 private:
  moodycamel::BlockingConcurrentQueue<std::function<void()>> queue_;
  moodycamel::ProducerToken producer_{queue_};
};

/// This rank's part of one system: its nodes, and the memory and code that the leader keeps on
/// them.
class HostedSystem final : LaunchListener {
 public:
  HostedSystem(std::unique_ptr<LocalRank> rank, Exchange& exchange, SystemId system)
      : local_rank_(std::move(rank)), exchange_(exchange), system_(system) {}

  ~HostedSystem() {
    stop_.request_stop();
    local_rank_->end_leases();
    compile_thread_ = {};
    snapshot_thread_ = {};
  }

  /// Stops the leases for good. The future is ready once no handler runs.
  std::shared_future<void> end_leases() {
    if (!has_leases_) return {};
    for (u32 place = 0; place < local_rank_->size(); ++place)
      local_rank_->order(place, {.mode = {.ending = true}, .action = LeaseAction::stop});
    return all_stopped_;
  }

  /// Runs the job on the thread that serves such calls. Only the exchange thread calls this.
  void schedule(Call call, std::function<void()> job) {
    if (call <= Call::cancel_prepare) return job();
    // A snapshot cannot use the main thread, which may be blocked by the very handler that the
    // watchdog is looking for.
    (call == Call::prepare ? compile_thread_ : snapshot_thread_) = std::jthread{std::move(job)};
  }

  std::vector<NodeDescription> describe() const {
    std::vector<NodeDescription> nodes;
    for (u32 place = 0; place < local_rank_->size(); ++place) {
      const NodeBackend& node = local_rank_->node(place);
      nodes.push_back({node.kind(), node.name(), node.shape()});
    }
    return nodes;
  }

  /// Runs a call with the arguments from `in`, and puts its results, if it has any, in `out`.
  void serve(Call call, u32 place, Frame& in, Frame& out) {
    NodeBackend& node = local_rank_->node(place);
    switch (call) {
      case Call::clock:
        return out.put(node_nanoseconds());
      case Call::order:
        local_rank_->order(place, in.get<LaunchOrder>());
        return;
      case Call::revise:
        return local_rank_->revise(place, in.get<Node>());
      case Call::cancel_prepare:
        stop_.request_stop();
        return;
      case Call::start_leases: {
        const auto nodes = in.get<std::vector<Node>>();
        local_rank_->start_leases(nodes, in.get<LeaseTerms>(), *this);
        has_leases_ = true;
        return;
      }
      case Call::prepare:
        return prepare(node, in.get<PrepareArguments>(), out);
      case Call::worker_snapshots:
        return out.put(node.worker_snapshots(in.get<Node>()));
      case Call::connect_links:
        return out.put(local_rank_->connect_links(in.get<LinkPlan>()));
      case Call::open_bodies:
        return out.put(local_rank_->open_bodies(in.get<u32>()));
      case Call::reset_links:
        return out.put(local_rank_->reset_links());
      case Call::type_number:
        return out.put(node.type_number(type_named(in.get<std::string>())));
      case Call::install: {
        const std::lock_guard lock{codes_mutex_};
        return node.install(*codes_.at(in.get<u64>()));
      }
      case Call::drop_code: {
        const std::lock_guard lock{codes_mutex_};
        codes_.erase(in.get<u64>());
        return;
      }
      default:
        return serve_memory_call(call, node, in, out);
    }
  }

 private:
  void serve_memory_call(Call call, NodeBackend& node, Frame& in, Frame& out) {
    const auto lend = [&](const Memory& memory) {
      memory_[memory.get()] = memory;
      out.put(memory.get());
    };
    switch (call) {
      case Call::allocate: {
        const auto bytes = in.get<std::size_t>();
        return lend(node.allocate(bytes, in.get<std::string_view>()));
      }
      case Call::allocate_region: {
        const auto region = in.get<Region>();
        const auto least = in.get<std::size_t>();
        return lend(node.allocate_region(region, least, in.get<std::size_t>()));
      }
      case Call::grow_region: {
        const auto region = in.get<Region>();
        return out.put(node.grow_region(region, in.get<std::size_t>()));
      }
      case Call::free:
        memory_.erase(in.get<std::byte*>());
        return;
      case Call::copy: {
        const std::span<std::byte> to{in.get<std::byte*>(), in.get<std::size_t>()};
        return node.copy(to, in.get<const std::byte*>());
      }
      case Call::write: {
        auto* const to = in.get<std::byte*>();
        const auto data = in.get<Binary>();
        return node.write({to, data.size()}, data.data());
      }
      case Call::read: {
        const auto* const from = in.get<const std::byte*>();
        std::vector<std::byte> data(in.get<std::size_t>());
        node.read(data, from);
        return out.put(Binary{data});
      }
      case Call::peek:
        return out.put(node.peek(in.get<WordRow>()));
      case Call::zero:
        return node.zero({in.get<std::byte*>(), in.get<std::size_t>()});
      default:
        throw InvalidArgument{"the leader made a call that this rank does not know"};
    }
  }

  void receive(const NodeNews& news) override {
    NodeNews sent = news;
    if (!news.failure.empty())
      sent.failure = fmt::format("on rank {}: {}", exchange_.rank(), news.failure);
    exchange_.send(leader, FrameKind::news, news_frame(system_, sent));
    if (news.stopped && ++stopped_nodes_ == local_rank_->size()) stopping_.set_value();
  }

  void prepare(NodeBackend& node, const PrepareArguments& arguments, Frame& out) {
    check_digests(arguments.headers, arguments.digests);
    std::unique_ptr<NewCode> code = node.prepare(arguments, stop_.get_token());
    const std::lock_guard lock{codes_mutex_};
    out.put(++codes_made_, *code);
    codes_[codes_made_] = std::move(code);
  }

  std::unique_ptr<LocalRank> local_rank_;
  Exchange& exchange_;
  SystemId system_;
  std::map<std::byte*, Memory> memory_;
  std::mutex codes_mutex_;
  std::map<u64, std::unique_ptr<NewCode>> codes_;
  u64 codes_made_ = 0;
  std::stop_source stop_;
  std::jthread compile_thread_;
  std::jthread snapshot_thread_;
  std::atomic<bool> has_leases_ = false;
  std::atomic<u32> stopped_nodes_ = 0;
  std::promise<void> stopping_;
  std::shared_future<void> all_stopped_ = stopping_.get_future();
};

class Follower {
 public:
  Follower(std::shared_ptr<Exchange> exchange, const RankRole& role)
      : exchange_(std::move(exchange)), role_(role) {}

  void run() {
    exchange_->start([this](FrameKind kind, Frame& frame) {
      kind == FrameKind::finish ? on_finish() : on_call(frame);
    });
    jobs_.run();
    // The exchange keeps sending heartbeats meanwhile, since a handler may take long to return.
    while (!systems_.empty()) end(systems_.begin()->first);
    exchange_->finish();
  }

 private:
  // Nothing can interrupt a handler, and the rank cannot leave the job until its nodes have
  // stopped, so the wait has a deadline. It runs on a thread of its own, because one stuck kernel
  // blocks the main thread as soon as that frees any system's memory.
  void on_finish() {
    std::vector<std::shared_future<void>> ends;
    const std::lock_guard lock{mutex_};
    ends.reserve(systems_.size());
    for (const auto& [system, hosted] : systems_) ends.push_back(hosted->end_leases());
    shutdown_watchdog_ = std::jthread{[&exchange = *exchange_, ends = std::move(ends)] {
      const Deadline deadline = deadline_after(exchange.silence_timeout());
      for (const auto& ended : ends) {
        if (!ended.valid() || ended.wait_until(deadline) == std::future_status::ready) continue;
        return exchange.abandon(
            fmt::format("a handler on rank {} has outlasted the program by "
                        "cluster::Options::silence_timeout, {} s",
                        exchange.rank(), seconds(exchange.silence_timeout())));
      }
    }};
    jobs_.close();
  }

  void on_call(Frame& frame) {
    const auto head = frame.get<CallHead>();
    if (head.call >= Call::start) {
      return jobs_.push(
          job_for(head, frame, [=, this](Frame& in, Frame& out) { serve(head, in, out); }));
    }
    const std::lock_guard lock{mutex_};
    const auto found = systems_.find(head.system);
    if (found == systems_.end()) return;
    // The reference stays valid, because a HostedSystem's destructor waits for its jobs.
    found->second->schedule(
        head.call, job_for(head, frame, [head, &own = *found->second](Frame& in, Frame& out) {
          own.serve(head.call, head.place, in, out);
        }));
  }

  /// Makes a job that runs `work(arguments, reply)` and sends the reply, or the error it threw.
  template <class Work>
  std::function<void()> job_for(const CallHead& head, Frame& arguments, Work work) {
    return [this, head, work, in = std::move(arguments)]() mutable {
      Frame reply = Frame::of(head.number, Fault::none);
      try {
        work(in, reply);
      } catch (const std::exception&) {
        reply = reply_with_error(head.number);
      }
      if (head.number != 0) exchange_->send(leader, FrameKind::reply, std::move(reply));
    };
  }

  void serve(const CallHead& head, Frame& in, Frame& out) {
    if (head.call == Call::start) return out.put(start(head.system, in.get<StartArguments>()));
    if (head.call == Call::end) return end(head.system);
    hosted(head.system).serve(head.call, head.place, in, out);
  }

  std::vector<NodeDescription> start(SystemId system, const Options& options) {
    std::unique_ptr<LocalRank> rank = start_rank(options, role_);
    rank->set_transport(std::make_unique<MpiTransport>(exchange_, system));
    auto made = std::make_unique<HostedSystem>(std::move(rank), *exchange_, system);
    const std::lock_guard lock{mutex_};
    return (systems_[system] = std::move(made))->describe();
  }

  void end(SystemId system) {
    std::unique_lock lock{mutex_};
    const auto ended_without_the_lock = systems_.extract(system);
    lock.unlock();
  }

  /// Only the main thread may call this. No other thread ends a system, so the reference stays
  /// valid.
  HostedSystem& hosted(SystemId system) {
    const std::lock_guard lock{mutex_};
    return *systems_.at(system);
  }

  std::shared_ptr<Exchange> exchange_;
  RankRole role_;
  JobQueue jobs_;
  std::mutex mutex_;
  std::map<SystemId, std::unique_ptr<HostedSystem>> systems_;
  std::jthread shutdown_watchdog_;
};

}  // namespace

void follow(const std::shared_ptr<Exchange>& exchange, const RankRole& role) {
  Follower{exchange, role}.run();
}

}  // namespace ringlet::detail
