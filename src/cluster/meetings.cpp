#include "cluster/meetings.hpp"

#include <fmt/format.h>

#include "cluster/calls.hpp"
#include "support/log.hpp"

namespace ringlet::detail {

Meetings::Meetings(std::shared_ptr<Exchange> exchange)
    : exchange_(std::move(exchange)), arrivals_(exchange_->size()) {
  if (exchange_->rank() == leader)
    watcher_ = std::jthread{[this](const std::stop_token& stop) { warn_of_long_waits(stop); }};
}

void Meetings::warn_of_long_waits(const std::stop_token& stop) {
  const Duration patience = exchange_->silence_timeout() / 3;
  const auto has_come = &std::optional<Arrival>::has_value;
  std::unique_lock lock{mutex_};
  while (changed_.wait(lock, stop, [&] { return std::ranges::any_of(arrivals_, has_come); }) &&
         !stop.stop_requested()) {
    const auto has_ended = [this, before = ended_] { return ended_ != before; };
    if (changed_.wait_until(lock, stop, deadline_after(patience), has_ended)) continue;
    const auto waiting = std::ranges::find_if(arrivals_, has_come);
    const auto missing = std::ranges::find_if_not(arrivals_, has_come);
    if (missing != arrivals_.end() && !stop.stop_requested()) {
      log().warn("rank {} has waited {:.3g} s in {} for rank {} to make the same call",
                 waiting - arrivals_.begin(), seconds(patience), (*waiting)->call.describe(),
                 missing - arrivals_.begin());
    }
    changed_.wait(lock, stop, has_ended);
  }
}

Frame Meetings::meet(const CollectiveCall& call, const Frame& contribution, const Work& work) {
  const std::lock_guard alone{one_at_a_time_};
  if (is_closed_) throw Closed{"cluster::run_on_all has returned, and the other ranks are gone"};
  if (exchange_->rank() != leader) return follow(call, contribution);

  std::vector<Frame> contributions = await_ranks({call, contribution});
  std::exception_ptr error;
  Frame result;
  const Frame outcome = with_outcome({}, [&](Frame& out) {
    try {
      out.append(result = work(contributions));
    } catch (const std::exception&) {
      std::rethrow_exception(error = std::current_exception());
    }
  });
  for (u32 rank = 1; rank < exchange_->size(); ++rank)
    exchange_->send(rank, FrameKind::meeting, outcome);
  if (error) std::rethrow_exception(error);
  return result;
}

Frame Meetings::follow(const CollectiveCall& call, const Frame& contribution) {
  Frame arrival = Frame::of(call);
  arrival.append(contribution);
  exchange_->send(leader, FrameKind::meeting, std::move(arrival));
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return outcome_.has_value(); });
  Frame outcome = *std::exchange(outcome_, {});
  throw_any_error(outcome, leader);
  return outcome;
}

std::vector<Frame> Meetings::await_ranks(Arrival own) {
  std::unique_lock lock{mutex_};
  arrivals_[leader] = std::move(own);
  changed_.notify_all();
  for (;;) {
    changed_.wait(
        lock, [&] { return std::ranges::all_of(arrivals_, &std::optional<Arrival>::has_value); });
    const auto differs = std::ranges::find_if(
        arrivals_, [&](const auto& each) { return !each->call.matches(arrivals_[leader]->call); });
    if (differs == arrivals_.end()) break;
    refuse(static_cast<u32>(differs - arrivals_.begin()));
  }
  std::vector<Frame> contributions;
  for (std::optional<Arrival>& arrival : arrivals_)
    contributions.push_back(std::exchange(arrival, {})->contribution);
  ++ended_;
  changed_.notify_all();
  return contributions;
}

void Meetings::refuse(u32 other_rank) {
  const std::string own = arrivals_[leader]->call.describe();
  const std::string other = arrivals_[other_rank]->call.describe();
  const InvalidArgument error{
      own == other
          ? fmt::format(
                "every rank must give {} the same arguments, but those of ranks 0 and {} differ",
                own, other_rank)
          : fmt::format("all ranks must make this call together, but rank 0 has reached {}, and "
                        "rank {} has reached {}",
                        own, other_rank, other)};
  const auto stage_of = [](const std::optional<Arrival>& each) { return each->call.stage; };
  const CollectiveCall::Stage earliest =
      stage_of(*std::ranges::min_element(arrivals_, {}, stage_of));
  for (u32 rank = 0; rank < arrivals_.size(); ++rank) {
    if (stage_of(arrivals_[rank]) != earliest) continue;
    arrivals_[rank].reset();
    if (rank != leader)
      exchange_->send(rank, FrameKind::meeting, with_outcome({}, [&](Frame&) { throw error; }));
  }
  ++ended_;
  changed_.notify_all();
  if (!arrivals_[leader]) throw InvalidArgument{error};
}

void Meetings::take(u32 rank, Frame& frame) {
  const std::lock_guard lock{mutex_};
  if (rank == leader) {
    outcome_ = std::move(frame);
  } else {
    auto call = frame.get<CollectiveCall>();
    arrivals_[rank] = {std::move(call), std::move(frame)};
  }
  changed_.notify_all();
}

void Meetings::close() {
  const std::lock_guard alone{one_at_a_time_};
  is_closed_ = true;
}

}  // namespace ringlet::detail
