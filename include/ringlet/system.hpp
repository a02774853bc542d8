/// @file
/// `System`, which spawns actors, runs them, and connects them to the host.
#pragma once

#include <cstddef>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <ringlet/actor.hpp>
#include <ringlet/checkpoint.hpp>
#include <ringlet/dead_letters.hpp>
#include <ringlet/detail/host/group_plan.hpp>
#include <ringlet/detail/host/serving.hpp>
#include <ringlet/detail/host/signal_calls.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/group_setup.hpp>
#include <ringlet/health.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>
#include <ringlet/placement.hpp>
#include <ringlet/reload.hpp>
#include <ringlet/sender.hpp>
#include <ringlet/timeline.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ringlet {

class Simulation;
class System;

/// What `System::shutdown` does with the messages that are in flight.
enum class Shutdown {
  drain,   ///< Handles them, and cancels whatever is left when the time is up.
  cancel,  ///< Turns the queued ones into dead letters at once.
};

/// The settings of a keyed group, for `System::keyed`.
struct KeyedOptions {
  /// How long an actor may go without a message before it ends; it must be above zero. The key's
  /// next message makes a new actor. A timer's message counts too, so an actor with a shorter
  /// `Context::every` never expires.
  Duration expire_after = forever;
  /// What becomes of an actor whose handler fails.
  Supervision supervision{};
};

namespace detail {

class Coordinator;
class Runtime;

/// Throws InvalidArgument if every rank has a host.
Runtime& runtime_of(System& system);
/// Gives what stands behind the system, on any rank.
Coordinator& coordinator_of(System& system);

/// Returns the system's mailbox. With `packed`, it first allocates the rings for long packed
/// messages, unless they exist.
Mailbox& mailbox_for(System& system, bool packed);

}  // namespace detail

/// Runs actors on GPUs or CPU threads, and is the host's way to reach them.
///
/// A system spawns groups of actors, sends them messages and reads their states. Its sending calls
/// use a lane, a ring buffer into the actors, that belongs to the calling thread, so each thread's
/// messages stay in order. Several systems may run in one process. See
/// [Running a system](docs/system.md).
///
/// @code
/// ringlet::System system;  // the first GPU, else the CPU
/// ringlet::Group<Counter> counters = system.spawn<Counter>(1'000'000);
/// system.tell(counters[42], Add{5});
/// std::cout << system.ask(counters[42], Total{}).get() << '\n';
/// @endcode
///
/// Making or stopping a group, `states`, the buffer calls and a thread's first send each stop all
/// handlers for a moment, so keep them off hot paths.
///
/// Besides the errors that each call lists, any call that needs the actors throws `DeviceFault`
/// once the backend has [failed](docs/faults.md). In a forked child process, every call but
/// `health` and `shutdown` throws `Closed`.
///
/// @threads Any thread may call any member, at any time before the destructor starts. The
///   exceptions are `wait_idle`, `checkpoint` and `restore`, which a callback or a service must not
///   call.
class System : public detail::Signalling<System> {
 public:
  /// Starts a system with no actors.
  ///
  /// @param options The backend, the sizes and the timeouts.
  /// @throws InvalidArgument if an option, or one of Ringlet's environment variables, is out of
  ///   range.
  /// @throws BackendUnavailable if CUDA was asked for and cannot run here. With
  ///   `Backend::automatic`, the system falls back to the CPU instead.
  /// @throws CompileError if the actors have to be compiled at start, and do not compile.
  /// @throws OutOfMemory if a node lacks the memory for its queues.
  explicit System(const Options& options = {});

  /// Shuts the system down with `Shutdown::drain`, and frees its memory.
  ///
  /// It runs the remaining callbacks and waits for them, so declare what they use before the
  /// `System`. It waits for a running handler only until that has overrun
  /// `Options::handler_deadline`.
  virtual ~System();
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  /// Returns the backend of the first node, which is never `Backend::automatic`.
  Backend backend() const;
  /// Returns a description for people to read: each node's GPU, or its number of CPU threads.
  std::string device_name() const;

  /// Returns the system's condition. It never waits, and reports a fault instead of throwing it.
  Health health() const;

  /// Spawns a group of value-initialised actors.
  ///
  /// @code
  /// auto counters = system.spawn<Counter>(1000);
  /// auto primed = system.spawn(1000, Counter{.total = 7});
  /// @endcode
  ///
  /// @tparam A The actor type, declared with `RINGLET_ACTOR`.
  /// @param count The number of actors, up to 4,000,000,000.
  /// @param setup A `Placement`, the group's constants, or both.
  /// @return The group, whose element `i` is the address of actor `i`.
  /// @throws InvalidArgument if the placement names a node that is drained or does not exist, a
  ///   [limit](docs/limits.md) is passed, or the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Group<A> spawn(std::size_t count, const detail::SetupOf<A>& setup = Placement::blocks()) {
    return spawn<A>(count, *std::make_unique<A>(), setup);
  }

  /// Spawns a group of actors that all start from the same state.
  ///
  /// @param count The number of actors, up to 4,000,000,000.
  /// @param initial The state that each actor gets a copy of.
  /// @param setup A `Placement`, the group's constants, or both.
  /// @return The group, whose element `i` is the address of actor `i`.
  /// @throws InvalidArgument if the placement is invalid, a limit is passed, or the GPU's kernel
  ///   was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Group<A> spawn(std::size_t count, const A& initial,
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    return make<Group<A>>(detail::plan_group(count, std::span{&initial, 1}, {}), setup);
  }

  /// Spawns a supervised group of actors that all start from the same state.
  ///
  /// @param count The number of actors, up to 4,000,000,000.
  /// @param initial The state that each actor gets a copy of. Its type must have a
  ///   [lifecycle](docs/lifecycle.md).
  /// @param supervision What becomes of an actor whose handler fails.
  /// @param setup A `Placement`, the group's constants, or both.
  /// @return The group, whose element `i` is the address of actor `i`.
  /// @throws InvalidArgument if `supervision` or the placement is invalid, a limit is passed, or
  ///   the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Group<A> spawn(std::size_t count, const A& initial, const Supervision& supervision,
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    static_assert(detail::has_lifecycle<A>);
    return make<Group<A>>(detail::plan_group(count, std::span{&initial, 1}, supervision), setup);
  }

  /// Spawns a group with one actor for each of the given states.
  ///
  /// @code
  /// std::vector<Counter> states{{1}, {2}, {3}};
  /// auto counters = system.spawn<Counter>(states);
  /// @endcode
  ///
  /// @tparam A The actor type. Write it out to pass a vector or an array.
  /// @param states The actors' states, which are copied.
  /// @param setup A `Placement`, the group's constants, or both.
  /// @return The group, whose actor `i` starts from `states[i]`.
  /// @throws InvalidArgument if the placement is invalid, a limit is passed, or the GPU's kernel
  ///   was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Group<A> spawn(std::span<const A> states, const detail::SetupOf<A>& setup = Placement::blocks()) {
    return make<Group<A>>(detail::plan_group(states.size(), states, {}), setup);
  }

  /// Spawns a supervised group with one actor for each of the given states.
  ///
  /// @tparam A The actor type, which must have a [lifecycle](docs/lifecycle.md).
  /// @param states The actors' states, which are copied.
  /// @param supervision What becomes of an actor whose handler fails.
  /// @param setup A `Placement`, the group's constants, or both.
  /// @return The group, whose actor `i` starts from `states[i]`.
  /// @throws InvalidArgument if `supervision` or the placement is invalid, a limit is passed, or
  ///   the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Group<A> spawn(std::span<const A> states, const Supervision& supervision,
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    static_assert(detail::has_lifecycle<A>);
    return make<Group<A>>(detail::plan_group(states.size(), states, supervision), setup);
  }

  // The overloads that spawn one actor in a pool.
  using Signalling::spawn;

  /// Makes an empty pool: room for actors that handlers or the host spawn one at a time.
  ///
  /// The pool's initial state is a value-initialised `A`. It grows, unless it is given a capacity.
  /// See [Lifecycle](docs/lifecycle.md).
  ///
  /// @tparam A The actor type, which must have a lifecycle and no key.
  /// @param capacity How many actors may be alive at once on each of the pool's nodes: from 1 to
  ///   2^28, or `unlimited`. A given capacity takes all its memory at once.
  /// @param setup A `Placement` other than `Placement::by`, the pool's constants, or both.
  /// @throws InvalidArgument if `capacity` or the placement is invalid, a [limit](docs/limits.md)
  ///   is passed, or the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Pool<A> pool(std::size_t capacity = unlimited,
               const detail::SetupOf<A>& setup = Placement::blocks()) {
    return pool<A>(capacity, *std::make_unique<A>(), {}, setup);
  }

  /// Makes an empty pool with a given initial state and supervision.
  ///
  /// @param capacity How many actors may be alive at once on each of the pool's nodes: from 1 to
  ///   2^28, or `unlimited`. A given capacity takes all its memory at once.
  /// @param initial The state of an actor that is spawned without one of its own.
  /// @param supervision What becomes of an actor whose handler fails.
  /// @param setup A `Placement` other than `Placement::by`, the pool's constants, or both.
  /// @throws InvalidArgument if `capacity`, `supervision` or the placement is invalid, a limit is
  ///   passed, or the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Pool<A> pool(std::size_t capacity, const A& initial, const Supervision& supervision = {},
               const detail::SetupOf<A>& setup = Placement::blocks()) {
    return make<Pool<A>>(detail::plan_pool(capacity, initial, supervision), setup);
  }

  /// Makes an empty pool that grows. It throws what the other forms do.
  /// @param setup A `Placement` other than `Placement::by`, the pool's constants, or both.
  template <class A>
  Pool<A> pool(const detail::SetupOf<A>& setup) {
    return pool<A>(unlimited, setup);
  }

  /// Makes an empty pool that grows, with a given initial state and supervision. It throws what the
  /// other forms do.
  ///
  /// @param initial The state of an actor that is spawned without one of its own.
  /// @param supervision What becomes of an actor whose handler fails.
  /// @param setup A `Placement` other than `Placement::by`, the pool's constants, or both.
  template <class A>
  Pool<A> pool(const A& initial, const Supervision& supervision = {},
               const detail::SetupOf<A>& setup = Placement::blocks()) {
    return pool<A>(unlimited, initial, supervision, setup);
  }

  /// Makes a keyed group, in which the first message to a key makes that key's actor.
  ///
  /// Each actor starts as a value-initialised `A`. The group grows, unless it is given a
  /// capacity. See [Lifecycle](docs/lifecycle.md).
  ///
  /// @code
  /// ringlet::Keyed<Account> accounts = system.keyed<Account>();
  /// system.tell(accounts[4711], Deposit{10});
  /// @endcode
  ///
  /// @tparam A The actor type, which must have a `key` trait.
  /// @param capacity How many actors may be alive at once on each of the group's nodes: from 1 to
  ///   2^28, or `unlimited`. A given capacity takes all its memory at once.
  /// @param setup A `Placement` other than `Placement::by`, the group's constants, or both.
  /// @throws InvalidArgument if `capacity` or the placement is invalid, a [limit](docs/limits.md)
  ///   is passed, or the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Keyed<A> keyed(std::size_t capacity = unlimited,
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    return keyed<A>(capacity, *std::make_unique<A>(), {}, setup);
  }

  /// Makes a keyed group with a given initial state, expiry and supervision.
  ///
  /// @param capacity How many actors may be alive at once on each of the group's nodes: from 1 to
  ///   2^28, or `unlimited`. A given capacity takes all its memory at once.
  /// @param initial The state that each key's actor starts from.
  /// @param options When idle actors expire, and what becomes of one whose handler fails.
  /// @param setup A `Placement` other than `Placement::by`, the group's constants, or both.
  /// @throws InvalidArgument if `capacity`, `options` or the placement is invalid, a limit is
  ///   passed, or the GPU's kernel was built without `A`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  Keyed<A> keyed(std::size_t capacity, const A& initial, const KeyedOptions& options = {},
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    return make<Keyed<A>>(
        detail::plan_keyed(capacity, initial, options.supervision, options.expire_after), setup);
  }

  /// Makes a keyed group that grows. It throws what the other forms do.
  /// @param setup A `Placement` other than `Placement::by`, the group's constants, or both.
  template <class A>
  Keyed<A> keyed(const detail::SetupOf<A>& setup) {
    return keyed<A>(unlimited, setup);
  }

  /// Makes a keyed group that grows, with a given initial state, expiry and supervision. It throws
  /// what the other forms do.
  ///
  /// @param initial The state that each key's actor starts from.
  /// @param options When idle actors expire, and what becomes of one whose handler fails.
  /// @param setup A `Placement` other than `Placement::by`, the group's constants, or both.
  template <class A>
  Keyed<A> keyed(const A& initial, const KeyedOptions& options = {},
                 const detail::SetupOf<A>& setup = Placement::blocks()) {
    return keyed<A>(unlimited, initial, options, setup);
  }

  /// Replaces a group's [constants](docs/state.md#constants), while no handler runs.
  ///
  /// The messages that the calling thread has sent before are handled with the old ones.
  ///
  /// @param actors A whole `Group`, `Pool` or `Keyed`, whose type has `Traits::constants`.
  /// @param constants The new constants, which are copied.
  /// @throws InvalidArgument if `actors` is a slice, is null, was stopped or belongs to another
  ///   system.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <template <class> class Actors, class A>
  void set_constants(Actors<A> actors, const detail::ConstantsOf<A>& constants) {
    static_assert(detail::has_constants<A>);
    write_constants(detail::Access::id(actors), detail::actor_type<A>().constants,
                    {detail::bytes_of(constants), sizeof constants});
  }

  /// Returns the number of [nodes](docs/nodes.md), counting drained ones and those of other ranks.
  NodeIndex node_count() const;

  /// Lists the nodes of the calling process. Outside a cluster, those are all the nodes.
  std::vector<NodeIndex> local_nodes() const;

  /// Returns the node that an actor lives on, or would live on if it had not ended.
  ///
  /// The call stops all handlers for a moment.
  ///
  /// @param actor The actor's `Ref`.
  /// @throws InvalidArgument if `actor` is null or belongs to another system, or its group was
  ///   stopped.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  NodeIndex node_of(AnyRef actor);

  /// Moves actors to other nodes, while the system runs.
  ///
  /// No message is lost or reordered, and addresses, timers, requests, monitors and subscriptions
  /// stay valid. A move that is refused changes nothing. See [Several nodes](docs/nodes.md).
  ///
  /// @param actors A `Group`, a slice of one, a `Pool` or a `Keyed`.
  /// @param placement Where the actors are to live.
  /// @return How long the moved actors stood still.
  /// @throws InvalidArgument if `actors` is null, was stopped or belongs to another system, or if
  ///   `placement` is invalid.
  /// @throws OutOfMemory if a node lacks the memory, if the messages in flight would fill over
  ///   three quarters of its `Options::queue_bytes`, or if it would pass `Options::max_monitors`.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <template <class> class Actors, class A>
  requires std::is_same_v<decltype(detail::Access::id(Actors<A>{})), detail::GroupId> Duration
  move(Actors<A> actors, const Placement& placement) {
    return move_group(detail::Access::id(actors), placement);
  }

  /// Moves all of a node's actors to the other nodes, as `move` does, and places no more on it
  /// until `reopen`. If its rank has buffers that are not replicated, the actors stay on that rank.
  ///
  /// @param node The node to empty. It keeps its memory.
  /// @return How long the moved actors stood still.
  /// @throws InvalidArgument if there is no such node, or it is the only one that is not drained.
  ///   In a cluster, also if it has actors and is the last open node of a rank with buffers.
  /// @throws OutOfMemory if the other nodes have no room for the actors or their messages.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  Duration drain(NodeIndex node);

  /// Lets a drained node have actors again. It moves none there.
  ///
  /// @param node The node. Nothing happens if it is not drained.
  /// @throws InvalidArgument if there is no such node.
  void reopen(NodeIndex node);

  /// Makes a [topic](docs/topics.md), which passes each published message on to all its
  /// subscribers.
  ///
  /// @tparam M The message type, of at most 8 KiB.
  /// @param subscribers How many subscribers the topic must have room for: from 1 to 2^26, or
  ///   `unlimited`. It takes memory only as they come.
  /// @throws InvalidArgument if `subscribers` is out of range, or the process has too many groups,
  ///   topics and phases.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class M>
  Topic<M> topic(std::size_t subscribers = unlimited) {
    static_assert(detail::is_message<M> && detail::fits_inline<M>,
                  "a topic's messages have at most 8 KiB");
    return detail::Access::make<Topic<M>>(
        make_topic(subscribers, detail::wire_size<M>(), detail::type_layout<M>()));
  }

  /// Makes a [phase](docs/topics.md): a set of groups that `when_quiet` watches together.
  ///
  /// @param groups One to eight whole `Group`, `Pool` or `Keyed` handles, whose actor types have
  ///   the `phases` trait.
  /// @throws InvalidArgument if a group is a slice, is null, was stopped or belongs to another
  ///   system, or if the system already has 60 phases.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class... Groups>
  Phase phase(Groups... groups) {
    static_assert(sizeof...(Groups) >= 1 && sizeof...(Groups) <= detail::max_phase_groups,
                  "a phase has one to eight groups");
    const detail::GroupId ids[] = {detail::phased_id(groups)...};
    return detail::Access::make<Phase>(make_phase(ids));
  }

  /// Puts some groups on a new [timeline](docs/timelines.md), which starts at tick 0.
  ///
  /// @param options The lookahead.
  /// @param groups Whole `Group`, `Pool` or `Keyed` handles, whose actor types have the `timeline`
  ///   trait. Their order here is that of their events for one actor at one tick.
  /// @throws InvalidArgument if the lookahead is 0, if a group is a slice, is null, was stopped,
  ///   belongs to another system or is on a timeline, or if the system already has 16 timelines.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class... Groups>
  Timeline timeline(const TimelineOptions& options, Groups... groups) {
    static_assert(sizeof...(Groups) >= 1 && sizeof...(Groups) <= detail::max_timeline_groups,
                  "a timeline has 1 to 1,024 groups");
    const detail::GroupId ids[] = {detail::timeline_id(groups)...};
    return make_timeline(options, ids);
  }

  /// Returns the timeline that a group is on, as after a restore.
  ///
  /// @param actors A `Group`, a `Pool` or a `Keyed`.
  /// @throws InvalidArgument if it is on none of this system's timelines.
  template <class Actors>
  Timeline timeline_of(Actors actors) {
    return find_timeline(detail::timeline_id(actors));
  }

  /// Halts a timeline, drops its pending events, stops all its groups, and frees their memory.
  ///
  /// @throws InvalidArgument if it was stopped or belongs to another system, or if the system is
  ///   paused.
  /// @throws Timeout as `Timeline::halt` and the `stop` of a group do. Call it again to finish.
  void stop(const Timeline& timeline);

  /// Ends a whole group, a topic or a phase, and frees its memory.
  ///
  /// The actors first handle what the calling thread has sent them, and the call waits for that.
  /// Other actors run on. Later messages to the stopped addresses are dead letters.
  ///
  /// @param actors A whole `Group`, a `Pool`, a `Keyed`, a `Topic` or a `Phase`.
  /// @throws InvalidArgument if `actors` is a slice, is null, was stopped, belongs to another
  ///   system or is on a timeline, or if the system is paused.
  /// @throws Timeout if a handler keeps running, or the backlog does not shrink, for
  ///   `Options::pause_timeout`. Call `stop` again to finish.
  /// @throws Closed if a shutdown is under way.
  template <detail::Stoppable Actors>
  void stop(Actors actors) {
    stop_group(detail::whole(detail::Access::id(actors)));
  }

  // The overloads that end one actor.
  using Signalling::stop;

  /// Returns a copy of a group's states, in index order, taken while no handler runs.
  ///
  /// Unless the system is paused, the actors first handle what the calling thread, any `Sender` and
  /// any thread that has ended have sent them. The call does not wait for what those handlers send
  /// on; `wait_idle` does. It also works after a shutdown.
  ///
  /// @code
  /// system.broadcast(counters, Add{1});
  /// for (const Counter& counter : system.states(counters)) std::cout << counter.total << '\n';
  /// @endcode
  ///
  /// @param group A `Group`, or a slice of one.
  /// @throws InvalidArgument if `group` is null, was stopped or belongs to another system, or for
  ///   an unthrown [loss](docs/losses.md) through a handler's mistake.
  /// @throws OutOfMemory if work was lost at a limit, and no call has thrown that loss yet.
  /// @throws Timeout if a handler keeps running, or the backlog does not shrink, for
  ///   `Options::pause_timeout`.
  template <class A>
  std::vector<A> states(Group<A> group) {
    if constexpr (std::is_trivially_copyable_v<A>) {
      std::vector<A> copy(group.size());
      read_states(detail::Access::id(group), std::as_writable_bytes(std::span{copy}));
      return copy;
    } else {
      return detail::states_from<A>(read_actors<A>(group));
    }
  }

  /// Returns a copy of the states of a pool's living actors, in no particular order.
  ///
  /// It waits for the same sends, and throws the same errors, as `states` of a `Group`.
  ///
  /// @param pool The pool.
  template <class A>
  std::vector<A> states(Pool<A> pool) {
    return detail::states_from<A>(read_actors<A>(pool));
  }

  /// Returns a copy of the states of a keyed group's living actors, in no particular order.
  ///
  /// It waits for the same sends, and throws the same errors, as `states` of a `Group`.
  ///
  /// @param keyed The keyed group.
  template <class A>
  std::vector<A> states(Keyed<A> keyed) {
    return detail::states_from<A>(read_actors<A>(keyed));
  }

  /// Returns the keys of a keyed group's living actors with copies of their states, sorted by key.
  ///
  /// It waits for the same sends, and throws the same errors, as `states` of a `Group`.
  ///
  /// @code
  /// for (const auto& [number, account] : system.states_by_key(accounts)) print(number, account);
  /// @endcode
  ///
  /// @param keyed The keyed group.
  /// @return Pairs of a key, which is a `std::uint64_t` or a `TextKey`, and a state.
  template <class A>
  std::vector<std::pair<detail::KeyOf<A>, A>> states_by_key(Keyed<A> keyed) {
    return detail::states_by_key_from<A>(read_actors<A>(keyed));
  }

  /// Makes a `Sender`, which has the sending calls of this class and a lane of its own.
  ///
  /// When all lanes are taken, further senders share the last one under a lock.
  ///
  /// @throws OutOfMemory if there is no memory for a new lane.
  /// @throws Closed if the system has shut down.
  Sender sender();

  /// Makes a named `Sender`, whose input offset is part of checkpoints; see `Sender::feed`.
  ///
  /// @param name The name, of 1 to 255 bytes. A later sender with that name goes on from the same
  ///   offset.
  /// @throws InvalidArgument if the name is empty or too long, or another `Sender` still has it.
  /// @throws OutOfMemory if there is no memory for a new lane.
  /// @throws Closed if the system has shut down.
  Sender sender(const std::string& name);

  /// Makes the `DirectSender` of a [dedicated actor](docs/teams.md), which sends on that actor's
  /// own lane.
  ///
  /// @param actor An actor whose `team` trait is `TeamSize::dedicated`.
  /// @throws InvalidArgument if `actor` is null, was stopped or belongs to another system, or if
  ///   another `DirectSender` still has its lane.
  /// @throws OutOfMemory if there is no memory for a new lane.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class A>
  DirectSender<A> sender(Ref<A> actor) {
    static_assert(detail::traits_of<A>().team == TeamSize::dedicated,
                  "only an actor whose team is TeamSize::dedicated has a lane of its own");
    return detail::Access::make<DirectSender<A>>(dedicated_sender(detail::Access::id(actor)),
                                                 actor);
  }

  /// Starts a service: a receiver that runs on the host, for work such as I/O.
  ///
  /// The service has a thread of its own, which calls `handler` for one message at a time until the
  /// system shuts down. What the handler returns answers an ask. What it throws goes to the asker,
  /// or to the log if there is none. It may send, ask and wait. While its backlog is full, the
  /// host's sends to actors wait; see [Sending](docs/sending.md).
  ///
  /// @code
  /// ringlet::Recipient<Alert> printer =
  ///     system.serve<Alert>([](const Alert& alert) { std::cout << alert.total << '\n'; });
  /// system.tell(printer, Alert{42});
  /// @endcode
  ///
  /// @tparam M The message type.
  /// @tparam R The type of the answer. Write it only for a handler that takes a `Promise<R>`.
  /// @param handler A callable that takes `(const M&)`, or `(const M&, Promise<R>)` to answer
  ///   later.
  /// @return The service's address, which may be given to actors.
  /// @throws Closed if the system has shut down.
  template <class M, class R = detail::DeducedReply, class F>
  Recipient<M, typename detail::ServiceReply<M, R, F>::Type> serve(F handler) {
    return serve<M, R>({}, std::move(handler));
  }

  /// Starts a named service, whose address stays valid after a restore.
  ///
  /// The name gives it the same address in every process, and its backlog is part of
  /// [checkpoints](docs/checkpoints.md). Start it before `restore`. Otherwise it is like an unnamed
  /// service.
  ///
  /// @tparam M The message type.
  /// @tparam R The type of the answer. Write it only for a handler that takes a `Promise<R>`.
  /// @param name The name, of up to 255 bytes. An empty name makes an unnamed service.
  /// @param handler A callable that takes `(const M&)`, or `(const M&, Promise<R>)` to answer
  ///   later.
  /// @return The service's address, which may be given to actors.
  /// @throws InvalidArgument if the name is too long, or an inbox or a service already has it.
  /// @throws Closed if the system has shut down.
  template <class M, class R = detail::DeducedReply, class F>
  Recipient<M, typename detail::ServiceReply<M, R, F>::Type> serve(const std::string& name,
                                                                   F handler) {
    using Reply = typename detail::ServiceReply<M, R, F>::Type;
    static_assert(detail::is_message<M> && detail::is_message<Reply>);
    const detail::Header port = open_service(name, detail::PortSignature::of<M, Reply>(),
                                             detail::is_packed<M> || detail::is_packed<Reply>,
                                             detail::service_of<M, Reply>(std::move(handler)));
    return detail::Access::make<Recipient<M, Reply>>(
        detail::Header{port.bits | detail::packing_of<M>()});
  }

  /// Makes a zeroed buffer: an array that handlers share, and open with `Context::view`.
  ///
  /// The buffer lasts until `release` or the system's destructor.
  ///
  /// @tparam T The element type, which is trivially copyable and aligned to at most 256 bytes.
  /// @param count The number of elements.
  /// @param node The node that it should be near. In a cluster, only the actors of that node's rank
  ///   can use it. The default is the calling process's first node.
  /// @throws InvalidArgument if there is no such node, the buffer would take 1 TiB or more, or the
  ///   system already has 65,536 buffers.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class T>
  Buffer<T> allocate(std::size_t count, std::optional<NodeIndex> node = {}) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);
    return detail::Access::make<Buffer<T>>(allocate_buffer(count, sizeof(T), {}, node));
  }

  /// Makes a buffer that holds a copy of the given values.
  ///
  /// It lasts as long, and throws the same errors, as one from `allocate`.
  ///
  /// @code
  /// ringlet::Buffer<float> weights = system.upload(std::vector<float>{0.5F, 0.25F, 0.25F});
  /// std::vector<float> copy = system.read(weights);
  /// system.release(weights);
  /// @endcode
  ///
  /// @param values A span, a vector or another contiguous range of trivially copyable elements.
  /// @param node As for `allocate`.
  template <detail::Contiguous Values>
  Buffer<detail::ElementOf<Values>> upload(const Values& values,
                                           std::optional<NodeIndex> node = {}) {
    const auto from = elements_of(values);
    return detail::Access::make<Buffer<detail::ElementOf<Values>>>(
        allocate_buffer(from.size(), sizeof from[0], std::as_bytes(from), node));
  }

  /// Makes a read-only buffer of which each node has its own copy.
  ///
  /// On [several nodes](docs/nodes.md), each then reads its own memory, and in a cluster it is the
  /// only kind of buffer that every rank can view. It lasts as long, and throws the same errors, as
  /// one from `allocate`.
  ///
  /// @param values A span, a vector or another contiguous range of trivially copyable elements.
  template <detail::Contiguous Values>
  Buffer<const detail::ElementOf<Values>> replicate(const Values& values) {
    const auto from = elements_of(values);
    using T = detail::ElementOf<Values>;
    constexpr bool may_have_padding = !std::has_unique_object_representations_v<T> &&
                                      !std::is_same_v<T, float> && !std::is_same_v<T, double>;
    return detail::Access::make<Buffer<const T>>(
        replicate_buffer(from.size(), sizeof(T), std::as_bytes(from), may_have_padding));
  }

  /// Makes a buffer over the caller's own memory, without a copy.
  ///
  /// The memory stays the caller's, and must last until `release` or the system's destructor.
  /// Finish your own kernels' writes to it before sending the message that makes an actor read
  /// them.
  ///
  /// @param data The first element: device or pinned memory on a GPU, and host memory on the CPU.
  ///   The CPU backend cannot tell a device pointer from a host one, so check `backend()`.
  /// @param count The number of elements.
  /// @throws InvalidArgument if `data` is null or misaligned, a node cannot reach the memory, or a
  ///   [limit](docs/limits.md) on buffers is passed.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  template <class T>
  Buffer<T> adopt(T* data, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(data));
    return detail::Access::make<Buffer<T>>(adopt_buffer(bytes, count, sizeof(T), alignof(T)));
  }

  /// Returns a copy of a buffer's elements, taken while no handler runs.
  ///
  /// The actors first handle the same earlier sends as for `states`.
  ///
  /// @param buffer A buffer, or a slice of one.
  /// @throws InvalidArgument if `buffer` is null, was released or belongs to another system.
  /// @throws Timeout if a handler keeps running, or the backlog does not shrink, for
  ///   `Options::pause_timeout`.
  template <class T>
  std::vector<std::remove_const_t<T>> read(Buffer<T> buffer) {
    std::vector<std::remove_const_t<T>> copy(buffer.size());
    read_buffer(detail::Access::id(buffer), std::as_writable_bytes(std::span{copy}));
    return copy;
  }

  /// Replaces all of a buffer's elements, while no handler runs.
  ///
  /// The actors first handle the same earlier sends as for `states`.
  ///
  /// @param buffer A buffer. To replace only some elements, give a slice.
  /// @param values The new elements, exactly `buffer.size()` of them.
  /// @throws InvalidArgument if the sizes differ, or `buffer` is null, was released or belongs to
  ///   another system.
  /// @throws Timeout if a handler keeps running, or the backlog does not shrink, for
  ///   `Options::pause_timeout`.
  template <class T>
  void write(Buffer<T> buffer, std::span<const std::type_identity_t<T>> values) {
    static_assert(!std::is_const_v<T>, "a Buffer of const elements cannot be written");
    write_buffer(detail::Access::id(buffer), std::as_bytes(values));
  }

  /// Ends a buffer, and frees its memory unless that was adopted.
  ///
  /// The actors first handle the same earlier sends as for `states`. A handler that views the
  /// buffer later gets an empty span and fails, which is a [loss](docs/losses.md).
  ///
  /// @param buffer The buffer or any slice of it. The whole buffer ends either way.
  /// @throws InvalidArgument if `buffer` is null, was released or belongs to another system.
  /// @throws Timeout if a handler keeps running, or the backlog does not shrink, for
  ///   `Options::pause_timeout`.
  template <class T>
  void release(Buffer<T> buffer) {
    release_buffer(detail::Access::id(buffer));
  }

  /// Writes a consistent snapshot of the running system to a file.
  ///
  /// It holds the states, the messages in flight, buffers, timers, and named inboxes, services and
  /// senders; see [Checkpoints](docs/checkpoints.md). The actors stand still only while their
  /// memory is copied. If the call throws, an existing file is left whole.
  ///
  /// @param path The file to create or replace.
  /// @return The checkpoint's number and size, and how long the actors stood still.
  /// @throws CheckpointError if the file cannot be written.
  /// @throws OutOfMemory if memory runs out, or work was lost at a limit and no call has thrown
  ///   that [loss](docs/losses.md) yet. After a loss, call it again to save.
  /// @throws InvalidArgument if it is called in a callback, a service or a `Sender::feed`, or for
  ///   an unthrown loss through a handler's mistake.
  /// @throws Timeout if a handler, a feed, a service, a callback, a spawn or a stop is still under
  ///   way after `Options::pause_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  CheckpointInfo checkpoint(const std::filesystem::path& path);

  /// Loads a checkpoint into this system, whose actors then go on from where they were.
  ///
  /// The system must be new: it has no groups or buffers, and has sent nothing to actors. Open the
  /// checkpoint's named inboxes and services first. The backend and the nodes may differ from those
  /// that wrote the file, and every handle in it stays valid. A refused restore leaves the system
  /// new.
  ///
  /// Messages to an inbox or a service that had no name become dead letters. Timers stand still
  /// between the checkpoint and the restore, and a `Time` in a state is not adjusted.
  ///
  /// @code
  /// if (std::filesystem::exists(path)) {
  ///   system.restore<Counter>(path);
  /// } else {
  ///   system.remember("counters", system.spawn<Counter>(1000));
  /// }
  /// auto counters = system.recall<ringlet::Group<Counter>>("counters");
  /// @endcode
  ///
  /// @tparam Actors Every actor type in the checkpoint, except those that `upgrades` make. One that
  ///   has a member type `UpgradedFrom`, and a constructor that takes it, brings that upgrade
  ///   itself.
  /// @param path A file that `checkpoint` wrote.
  /// @param upgrades Conversions for actor types whose fields have changed; see `upgrade`.
  /// @return The checkpoint's number and size, and how long the restore took.
  /// @throws CheckpointError if the file is missing or damaged, its types do not match, it needs
  ///   larger `Options`, a named inbox or service is not open, or the system is not new.
  /// @throws InvalidArgument if it is called in a callback, a service or a `Sender::feed`.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Closed if the system has shut down or is shutting down.
  template <class... Actors>
  CheckpointInfo restore(const std::filesystem::path& path,
                         const std::vector<Upgrade>& upgrades = {}) {
    std::vector<Upgrade> all(upgrades.begin(), upgrades.end());
    (detail::add_own_upgrade<Actors>(all), ...);
    return restore_types(path, {&detail::actor_type<Actors>()...}, all);
  }

  /// Compiles new handlers in the background, and swaps them into the running system.
  ///
  /// States, queued messages and timers stay, so the actors' fields, messages and traits must not
  /// change. Reloads take place in the order asked for. See [Hot reload](docs/reloading.md).
  ///
  /// @code
  /// ringlet::ReloadInfo info = system.reload({.headers = {"counter.hpp"}}).get();
  /// @endcode
  ///
  /// @param options The headers, and what is needed to compile them.
  /// @return A future that ends once the new code is in place. It throws `CompileError` if the code
  ///   does not compile, `InvalidArgument` for a change that is not allowed, `Timeout` if running
  ///   handlers do not return, and `Cancelled` or `Closed` if the system ends first. The old code
  ///   then runs on.
  /// @throws InvalidArgument if no header is given, a header or an include path does not exist, a
  ///   define is malformed, or the system is a `Simulation`.
  /// @throws Closed if the system has shut down or is shutting down.
  [[nodiscard]] std::future<ReloadInfo> reload(const ReloadOptions& options);

  /// Stores a value under a name, as part of later checkpoints.
  ///
  /// Use it for the handles, such as a `Group`, that the host needs again after a restore.
  ///
  /// @param name The name, of 1 to 255 bytes. An earlier value with that name is replaced.
  /// @param value Any value that could be a message of a fixed size.
  /// @throws InvalidArgument if the name is empty or too long.
  template <class T>
  void remember(const std::string& name, const T& value) {
    static_assert(detail::is_message<T> && !detail::is_packed<T>);
    remember_bytes(name, detail::type_layout<T>(), detail::wire_bytes(value));
  }

  /// Returns the value that `remember` stored under a name, here or before a restored checkpoint.
  ///
  /// @tparam T The type that the value was stored as.
  /// @param name The name that was given to `remember`.
  /// @throws InvalidArgument if nothing has that name, the value is not a `T`, or the fields of `T`
  ///   have changed since it was stored.
  template <class T>
  T recall(const std::string& name) {
    static_assert(detail::is_message<T> && !detail::is_packed<T>);
    return detail::filled_by<T>(
        [&](std::span<std::byte> value) { recall_bytes(name, detail::type_layout<T>(), value); });
  }

  /// Waits until no message is queued or being handled, and no callback or service is running.
  ///
  /// Inboxes then hold all that was sent to them. The call does not wait for an inbox's reader, for
  /// an unanswered promise or request, or for a timer that was not yet due when it began.
  ///
  /// @throws OutOfMemory if work was lost at a limit, and no call has thrown that
  ///   [loss](docs/losses.md) yet.
  /// @throws InvalidArgument for an unthrown loss through a handler's mistake, or if it is called
  ///   in a callback or a service, where it would wait for itself.
  /// @throws ActorFailed if a failure was escalated and had no living supervisor.
  void wait_idle();

  /// Waits as `wait_idle()` does, but for a limited time.
  ///
  /// It throws the same errors, even if the time ran out.
  ///
  /// @param timeout The longest time to wait.
  /// @return `true` if the system became idle, and `false` if the time ran out.
  [[nodiscard]] bool wait_idle(Duration timeout);

  /// Returns the numbers of [dead letters](docs/losses.md) since the start, by reason.
  ///
  /// They are exact after `wait_idle`, `pause` or `shutdown`, and otherwise up to a second old.
  DeadLetters dead_letters() const;

  /// Returns the [metrics](docs/observability.md) of every node, read while the actors run.
  ///
  /// The counts are exact after `wait_idle`, `pause` or `shutdown`, and otherwise may lag by a
  /// lease. The call waits for a spawn, a stop or a move that is under way.
  Metrics metrics() const;

  /// Starts to record the messages that the nodes handle, until `stop_trace`.
  ///
  /// @code
  /// system.start_trace();
  /// system.broadcast(counters, Add{1});
  /// system.wait_idle();
  /// system.stop_trace("trace.json");
  /// @endcode
  ///
  /// @param options How many messages to record, and at what rate.
  /// @throws InvalidArgument if an option is out of range, or a trace is already running.
  /// @throws OutOfMemory if a node lacks the memory.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  /// @throws Closed if the system has shut down.
  void start_trace(const TraceOptions& options = {});

  /// Ends the trace, and writes it in the Trace Event format, which Perfetto opens.
  ///
  /// @param path The file to create or replace.
  /// @return How many messages were written, and how many found no room.
  /// @throws InvalidArgument if no trace is running, or the file cannot be written. In the second
  ///   case, the trace runs on.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  TraceInfo stop_trace(const std::filesystem::path& path);

  /// Has later dead letters reported to a receiver, as `DeadLetter` messages.
  ///
  /// While that receiver exists, dead letters are the program's to handle, and are not thrown as
  /// [losses](docs/losses.md).
  ///
  /// @param receiver An inbox, a service or an actor. A null one ends the reports.
  /// @throws InvalidArgument if `receiver` is a topic.
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`.
  void report_dead_letters(Recipient<DeadLetter> receiver);

  /// Stops all handlers until `resume`, and returns once none is running and the GPU is free.
  ///
  /// Meanwhile, sends queue in their lanes and no timer fires.
  ///
  /// @throws Timeout if running handlers do not return within `Options::pause_timeout`. The system
  ///   is then not paused.
  /// @throws Closed if the system has shut down or is shutting down.
  void pause();
  /// Lets the handlers run again. Pauses do not nest, so one call ends them all.
  void resume();

  /// Stops the system for good: further sends are refused, and every future ends.
  ///
  /// During a drain, actors, callbacks and services may still send. Cancelling what is left may add
  /// up to a second. No `on_stop` hook runs, so stop a group first if it needs them. States,
  /// buffers and what inboxes hold can still be read afterwards.
  ///
  /// @param mode Whether to handle the messages in flight, or to cancel them.
  /// @param timeout The longest time to drain. Without one, the drain goes on for as long as the
  ///   backlog shrinks within each `Options::shutdown_timeout`.
  /// @return Whether everything was handled, and nothing was ever lost.
  bool shutdown(Shutdown mode = Shutdown::drain, std::optional<Duration> timeout = {});

 private:
  friend class detail::Sending<System>;
  friend class Simulation;
  friend class Timeline;
  friend struct detail::UntypedAccess;
  friend detail::Coordinator& detail::coordinator_of(System& system);

  explicit System(std::unique_ptr<detail::Coordinator> coordinator);

  /// Returns the calling thread's lane. The thread-local cache hits unless this is the thread's
  /// first send, or its last one went to another system.
  detail::LaneFront& front() {
    return detail::recent_lane.serial == serial_ ? *detail::recent_lane.front : find_front();
  }
  detail::LaneFront& find_front();
  /// Returns the runtime, or throws Closed in a forked child.
  detail::Coordinator& coordinator() const;
  detail::Mailbox& mailbox();

  template <class Handle, class A>
  Handle make(detail::GroupPlan plan, const GroupSetup<A>& setup) {
    const auto [placement, constants] = detail::Access::id(setup);
    if (constants) plan.constants = {detail::bytes_of(*constants), sizeof *constants};
    return detail::Access::make<Handle>(make_group(plan, placement));
  }

  template <class A, class Actors>
  detail::StatesRead read_actors(Actors actors) {
    return read_actors(detail::Access::id(actors), detail::actor_type<A>());
  }

  template <class Values, class T = detail::ElementOf<Values>>
  static std::span<const T> elements_of(const Values& values) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);
    return std::span<const T>{values};
  }

  detail::GroupId make_group(const detail::GroupPlan& plan, const Placement& placement);
  Duration move_group(detail::GroupId group, const Placement& placement);
  detail::Header make_topic(std::size_t subscribers, detail::u32 message_size,
                            const detail::TypeLayout& message);
  detail::Header make_phase(std::span<const detail::GroupId> groups);
  Timeline make_timeline(const TimelineOptions& options, std::span<const detail::GroupId> groups);
  Timeline find_timeline(detail::GroupId group);
  void stop_group(detail::GroupId group);
  void read_states(detail::GroupId group, std::span<std::byte> states);
  detail::StatesRead read_actors(detail::GroupId group, const detail::ActorType& type);
  void write_constants(detail::GroupId group, const detail::TypeLayout& type,
                       detail::Bytes constants);
  Sender dedicated_sender(detail::Header actor);
  detail::Header open_service(const std::string& name, const detail::PortSignature& signature,
                              bool packed, detail::Service service);
  detail::BufferId allocate_buffer(std::size_t count, std::size_t size, detail::Bytes initial,
                                   std::optional<NodeIndex> node);
  detail::BufferId replicate_buffer(std::size_t count, std::size_t size, detail::Bytes values,
                                    bool has_padding);
  detail::BufferId adopt_buffer(std::byte* data, std::size_t count, std::size_t size,
                                std::size_t alignment);
  void read_buffer(detail::BufferId buffer, std::span<std::byte> values);
  void write_buffer(detail::BufferId buffer, detail::Bytes values);
  void release_buffer(detail::BufferId buffer);
  CheckpointInfo restore_types(const std::filesystem::path& path,
                               std::vector<const detail::ActorType*> types,
                               const std::vector<Upgrade>& upgrades);
  void remember_bytes(const std::string& name, const detail::TypeLayout& type, detail::Bytes value);
  void recall_bytes(const std::string& name, const detail::TypeLayout& type,
                    std::span<std::byte> value);

  std::unique_ptr<detail::Coordinator> coordinator_;
  detail::u64 serial_;  ///< The mailbox's serial number, which `front` compares.
};

}  // namespace ringlet
