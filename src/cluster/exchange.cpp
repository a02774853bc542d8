#include "cluster/exchange.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

bool has_ended(MPI_Request& request) {
  int ended = 0;
  MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
  return ended != 0;
}

/// Open MPI and MPICH both have this query. It is looked up now, since a program may be run with
/// another build of the library than it was linked with.
bool mpi_takes_device_memory() {
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

/// Every MPI has at least this many tags.
constexpr u32 tag_count = 32768;

}  // namespace

Exchange::Exchange(MPI_Comm communicator, MPI_Comm for_blocks, Duration silence_timeout)
    : communicator_(communicator),
      for_blocks_(for_blocks),
      silence_timeout_(silence_timeout),
      is_cuda_aware_(mpi_takes_device_memory()),
      last_check_(Clock::now()) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  rank_ = static_cast<u32>(rank);
  peers_.resize(static_cast<std::size_t>(size), {last_check_, last_check_});
}

void Exchange::start(Listener listener) {
  listener_ = std::move(listener);
  thread_ = std::thread{[this] {
    try {
      run();
    } catch (const std::exception& error) {
      abort_job(fmt::format("rank {} failed: {}", rank_, error.what()));
    }
  }};
}

void Exchange::finish() {
  {
    const std::lock_guard lock{mutex_};
    finishing_ = true;
  }
  wake_up_.notify_one();
  thread_.join();
}

void Exchange::check_size(const Frame& frame) {
  if (frame.size() <= most_frame_bytes) return;
  throw InvalidArgument{
      fmt::format("this call would pass {} bytes from one rank to another, and the limit is {}",
                  frame.size(), most_frame_bytes)};
}

bool Exchange::send(u32 rank, FrameKind kind, Frame frame) {
  check_size(frame);
  const std::lock_guard lock{mutex_};
  if (finishing_) return false;
  waiting_.push_back({rank, kind, std::move(frame)});
  wake_up_.notify_one();
  return true;
}

void Exchange::copy(BlockCopy copy) {
  std::unique_lock lock{mutex_};
  if (finishing_)
    throw DeviceFault{"the cluster's program has returned, and the other ranks are gone"};
  std::future<void> done = waiting_blocks_.emplace_back(Block{std::move(copy)}).done.get_future();
  lock.unlock();
  wake();
  done.get();
}

void Exchange::attach(PathId id, DataPath& path) {
  const std::lock_guard lock{data_paths_mutex_};
  data_paths_[id] = &path;
}

void Exchange::detach(PathId id) {
  const std::lock_guard lock{data_paths_mutex_};
  data_paths_.erase(id);
}

void Exchange::wake() {
  const std::lock_guard lock{mutex_};
  is_woken_ = true;
  wake_up_.notify_one();
}

void Exchange::abandon(std::string reason) {
  const std::lock_guard lock{mutex_};
  abandoned_for_ = std::move(reason);
}

void Exchange::run() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  bool joined = false;
  for (Deadline active = Clock::now(); !joined || !has_ended(barrier) || !receiving_.empty();) {
    const Deadline now = Clock::now();
    bool finishing = false;
    bool any = send_waiting(finishing);
    any |= receive(now);
    any |= copy_blocks();
    any |= !finishing && poll_data_paths();
    if (finishing && may_leave(now) && !joined && sending_.empty() && copying_.empty()) {
      MPI_Ibarrier(communicator_, &barrier);
      joined = true;
    }
    check_peers(now, !leaving_);
    if (any) {
      active = now;
    } else {
      back_off(now - active);
    }
  }
}

bool Exchange::may_leave(Deadline now) {
  if (leaving_) return true;
  if (rank_ != leader) {
    post({leader, FrameKind::finish, {}});
  } else if (std::all_of(peers_.begin() + 1, peers_.end(), std::mem_fn(&Peer::finished))) {
    for (Peer& peer : peers_) peer.last_heard = now;
  } else {
    return false;
  }
  return leaving_ = true;
}

bool Exchange::send_waiting(bool& finishing) {
  std::unique_lock lock{mutex_};
  if (!abandoned_for_.empty()) abort_job(abandoned_for_);
  std::vector<Transfer> transfers = std::exchange(waiting_, {});
  std::ranges::move(waiting_blocks_, std::back_inserter(copying_));
  waiting_blocks_.clear();
  finishing = finishing_;
  is_woken_ = false;
  lock.unlock();
  for (Transfer& transfer : transfers) post(std::move(transfer));
  std::erase_if(sending_, [&](Transfer& transfer) {
    const bool ended = has_ended(transfer.request);
    if (ended && transfer.kind == FrameKind::words) {
      --peers_[transfer.rank].unreceived;
      peers_[transfer.rank].last_accepted = last_check_;
    }
    return ended;
  });
  return !transfers.empty();
}

bool Exchange::copy_blocks() {
  const bool any = !copying_.empty();
  std::erase_if(copying_, [&](Block& block) {
    if (const auto& [rank, number, memory, sends, prepare] = block.copy;
        block.request == MPI_REQUEST_NULL) {
      if (prepare) prepare();
      const auto size = static_cast<int>(memory.size());
      const auto other = static_cast<int>(rank);
      const auto tag = static_cast<int>(number % tag_count);
      sends ? MPI_Isend(memory.data(), size, MPI_BYTE, other, tag, for_blocks_, &block.request)
            : MPI_Irecv(memory.data(), size, MPI_BYTE, other, tag, for_blocks_, &block.request);
    }
    if (!has_ended(block.request)) return false;
    block.done.set_value();
    return true;
  });
  return any;
}

void Exchange::post(Transfer transfer) {
  Transfer& posted = sending_.emplace_back(std::move(transfer));
  if (posted.kind == FrameKind::words) ++peers_[posted.rank].unreceived;
  MPI_Issend(posted.frame.bytes().data(), static_cast<int>(posted.frame.size()), MPI_BYTE,
             static_cast<int>(posted.rank), static_cast<int>(posted.kind), communicator_,
             &posted.request);
}

bool Exchange::receive(Deadline now) {
  constexpr int most_at_once = 64;
  for (int i = 0; i < most_at_once; ++i) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &found, &message, &status);
    if (found == 0) break;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = receiving_.emplace_back(Transfer{static_cast<u32>(status.MPI_SOURCE),
                                                          FrameKind{status.MPI_TAG},
                                                          Frame{static_cast<std::size_t>(size)}});
    peers_[transfer.rank].last_heard = now;
    // The receive must not block, since the sender may be lost half-way through the frame.
    MPI_Imrecv(transfer.frame.bytes().data(), size, MPI_BYTE, &message, &transfer.request);
  }
  bool any = false;
  for (; !receiving_.empty() && has_ended(receiving_.front().request); receiving_.pop_front()) {
    any |= receiving_.front().kind != FrameKind::heartbeat;
    deliver(receiving_.front());
  }
  return any || !receiving_.empty();
}

void Exchange::deliver(Transfer& transfer) {
  if (transfer.kind == FrameKind::heartbeat) return;
  if (transfer.kind == FrameKind::finish && rank_ == leader) {
    peers_[transfer.rank].finished = true;
    return;
  }
  if (transfer.kind != FrameKind::words)
    return listener_(transfer.rank, transfer.kind, transfer.frame);
  const std::lock_guard lock{data_paths_mutex_};
  const auto found = data_paths_.find(transfer.frame.get<PathId>());
  if (found != data_paths_.end()) found->second->receive(transfer.frame);
}

bool Exchange::poll_data_paths() {
  const std::lock_guard lock{data_paths_mutex_};
  bool any = false;
  for (const auto& [id, path] : data_paths_) any |= path->poll();
  return any;
}

void Exchange::check_peers(Deadline now, bool send_heartbeats) {
  if (now - last_check_ < std::min<Duration>(silence_timeout_ / 8, std::chrono::seconds{1})) return;
  // If this process was itself suspended, it cannot tell whether its peers were silent.
  const bool was_suspended = now - std::exchange(last_check_, now) > silence_timeout_ / 2;
  for (u32 rank = 0; rank < size(); ++rank) {
    Peer& peer = peers_[rank];
    if (was_suspended || peer.unreceived == 0) peer.last_accepted = now;
    if (was_suspended || (peer.finished && !leaving_)) peer.last_heard = now;
    const bool watched = rank != rank_ && (rank_ == leader || rank == leader);
    if (now - (watched ? std::min(peer.last_heard, peer.last_accepted) : peer.last_accepted) >
        silence_timeout_) {
      abort_job(
          fmt::format("rank {} is lost: it has been silent to rank {} for "
                      "cluster::Options::silence_timeout, {} s",
                      rank, rank_, seconds(silence_timeout_)));
    }
    if (watched && send_heartbeats) post({rank, FrameKind::heartbeat, {}});
  }
}

// The thread has to poll: MPI's own waits spin, and a node cannot signal that it has written words.
void Exchange::back_off(Duration idle) {
  using namespace std::chrono_literals;
  if (idle < 500us) return std::this_thread::yield();
  std::unique_lock lock{mutex_};
  if (waiting_.empty() && !is_woken_)
    wake_up_.wait_for(lock, idle < 20ms || !sending_.empty() ? 50us : 1000us);
}

void Exchange::abort_job(const std::string& reason) const {
  log().critical("{}. The job ends, and its messages are lost", reason);
  log().flush();
  // On any other communicator, MPICH waits for the ranks that are lost.
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace ringlet::detail
