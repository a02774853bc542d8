// One owner for each kind of driver handle. Each keeps its context alive, and works on any thread.
#pragma once

#include <memory>
#include <ringlet/time.hpp>
#include <span>
#include <string>
#include <vector>

#include "support/memory.hpp"
#include "toolkit/cuda/context.hpp"

namespace ringlet::detail::cuda {

using ContextRef = std::shared_ptr<const Context>;

/// Errors in destruction are dropped: they mean that the context is already lost.
template <class Handle, CUresult (*Driver::*Destroy)(Handle)>
class Owned {
 public:
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  Handle handle() const { return handle_; }
  const Context& context() const { return *context_; }

 protected:
  explicit Owned(ContextRef context) : context_(std::move(context)) {}
  ~Owned() {
    if (handle_ == nullptr) return;
    const Context::Scope scope{*context_};
    (driver().*Destroy)(handle_);
  }

  Handle* out() { return &handle_; }

 private:
  ContextRef context_;
  Handle handle_ = nullptr;
};

/// How long a Module's code stays loaded.
enum class Residence {
  own,
  /// The cubin is loaded once for all who ask for it, and stays until its context ends. That saves
  /// memory, since the driver keeps some of its heap for each load, even after an unload.
  lasting,
};

class Module : Owned<CUmodule, &Driver::cuModuleUnload> {
 public:
  Module(ContextRef context, const std::string& cubin, Residence residence = Residence::own);

  CUmodule handle() const { return lasting_ != nullptr ? lasting_ : Owned::handle(); }
  CUfunction function(const char* name) const;

 private:
  CUmodule lasting_ = nullptr;
};

/// A stream that does not synchronise with the default stream.
class Stream : public Owned<CUstream, &Driver::cuStreamDestroy> {
 public:
  explicit Stream(ContextRef context);

  void copy(std::span<std::byte> to, const std::byte* from) const;
  void zero(std::span<std::byte> memory) const;
  void synchronize() const;
  bool done() const;
};

enum class EventUse : unsigned {
  sleeping = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING,  ///< Waiting for it uses no CPU.
  spinning = CU_EVENT_DISABLE_TIMING,
  timing = CU_EVENT_DEFAULT,
};

class Event : public Owned<CUevent, &Driver::cuEventDestroy> {
 public:
  Event(ContextRef context, EventUse use);

  void record(CUstream stream) const;
  void precede(CUstream stream) const;
  bool happened() const;
  void synchronize() const;
  Duration since(const Event& earlier) const;
};

class Graph : public Owned<CUgraph, &Driver::cuGraphDestroy> {
 public:
  explicit Graph(ContextRef context);
  /// Takes over the handle, which may be null.
  Graph(ContextRef context, CUgraph graph) : Owned(std::move(context)) { *out() = graph; }

  std::vector<CUgraphNode> nodes() const;
};

class GraphExec : public Owned<CUgraphExec, &Driver::cuGraphExecDestroy> {
 public:
  GraphExec(ContextRef context, const Graph& graph);
};

// For these two, the context must be current.

/// Returns the kernel's name as C++ spells it.
std::string name_of(CUfunction function);
/// Returns the graph that the stream is being captured into, or null.
CUgraph capturing_graph(CUstream stream);

/// Allocates device memory, which is not zeroed.
Memory allocate_device(const ContextRef& context, std::size_t bytes, std::string_view purpose);
/// Allocates zeroed pinned memory, at the same address for the host and for kernels.
Memory allocate_pinned(const ContextRef& context, std::size_t bytes, std::string_view purpose);

/// A range of device addresses, which gets memory from its start on. Running kernels may use the
/// memory that it has, and hold up no `extend`.
class AddressRange {
 public:
  AddressRange(ContextRef context, std::size_t bytes);
  /// No kernel may still be using the memory.
  ~AddressRange();
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;

  std::byte* data() const;
  /// How many bytes have memory.
  std::size_t size() const { return size_; }
  /// Adds at least that many, which are not zeroed. Throws OutOfMemory, which names the purpose.
  void extend(std::size_t bytes, std::string_view purpose);

 private:
  std::size_t rounded(std::size_t bytes) const;

  ContextRef context_;
  CUmemAllocationProp kind_{};
  std::size_t granularity_ = 1;
  std::size_t reserved_ = 0;
  CUdeviceptr start_ = 0;
  std::size_t size_ = 0;
};

}  // namespace ringlet::detail::cuda
