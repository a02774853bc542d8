// The memory of the containers, and what becomes of their faults.
//
// In a handler, a container's block comes from the node's heap. Anywhere else it comes from the
// host's allocator. No container crosses that line by itself: the runtime copies states in and out
// (state_transfer.hpp).
//
// A GPU cannot leave a handler early. So a call that cannot be carried out changes nothing, and
// leaves a Cause in its thread's `Batch::faults`. From then on the handler gets no more memory, and
// its Context fails it when it returns. Outside a handler, such a call throws.
#pragma once

#include <ringlet/detail/node/batch.hpp>
#include <ringlet/detail/types/handlers.hpp>
#include <ringlet/detail/wire/raw_storage.hpp>
#include <utility>

#ifndef __CUDACC_RTC__
#include <stdexcept>
#endif

namespace ringlet::detail {

/// `may_use_containers` finds this, so that other actors' code on a GPU does not look for faults.
template <class A>
void containers_are_included(Tag<A> actor);

#if defined(__CUDACC_RTC__)
/// Returns the batch whose handler the calling thread is running.
RINGLET_DETAIL_INLINE Batch* running_batch() {
  extern __shared__ Word dynamic[];
  return reinterpret_cast<Batch*>(dynamic);
}
#else
/// Returns the batch whose handler the calling thread is running, or null.
Batch* running_batch() noexcept;
#endif

RINGLET_DETAIL_INLINE bool has_faulted() {
  Batch* batch = running_batch();
  return batch != nullptr && batch->own_fault() != 0 && batch->own_fault() != no_memory_allowed;
}

RINGLET_DETAIL_COLD void note_fault(Cause cause) {
  Batch* batch = running_batch();
#ifndef __CUDACC_RTC__
  if (batch == nullptr && cause == Cause::container_memory)
    throw std::length_error{"a container is too long"};
  if (batch == nullptr) throw std::out_of_range{"a container does not have that element"};
#endif
  u8& fault = batch->own_fault();
  if (fault == no_memory_allowed) fault = static_cast<u8>(Cause::full_spawn);
  if (fault == 0) fault = static_cast<u8>(cause);
}

/// Returns what stands in for an element that does not exist, after a fault. All its bytes are
/// zero, which makes any container in it stay empty. So a GPU's threads can share it.
template <class T>
RINGLET_DETAIL_COLD T& placeholder() {
#ifdef __CUDACC_RTC__
  alignas(T) static std::byte bytes[sizeof(T)];
#else
  alignas(T) thread_local std::byte bytes[sizeof(T)];
#endif
  RINGLET_DETAIL_ROLLED
  for (std::byte& each : bytes) each = {};
  return *reinterpret_cast<T*>(bytes);
}

template <class T>
RINGLET_DETAIL_INLINE T& missing_element() {
  note_fault(Cause::bad_element);
  return placeholder<T>();
}

/// The smallest block for that many elements. Its address is zero after a fault.
RINGLET_DETAIL_OUT_OF_LINE RawStorage take_storage(u64 count, u32 element_bytes) {
  Batch* batch = running_batch();
  const u32 size_class = Heap::class_for(count * element_bytes);
  void* block = nullptr;
  if (count <= RawStorage::most_elements && batch != nullptr && batch->own_fault() == 0)
    block = batch->node.heap.take(size_class, batch->queue);
#ifndef __CUDACC_RTC__
  if (count <= RawStorage::most_elements && batch == nullptr)
    block = ::operator new (std::size_t{1} << size_class);
#endif
  if (block == nullptr) note_fault(Cause::container_memory);
  return {reinterpret_cast<u64>(block), 0, RawStorage::capacity_of(size_class, element_bytes)};
}

RINGLET_DETAIL_OUT_OF_LINE void give_storage(RawStorage storage, u32 element_bytes) {
  Batch* batch = running_batch();
#ifndef __CUDACC_RTC__
  if (batch == nullptr) return ::operator delete(storage.as<std::byte>());
#endif
  batch->node.heap.give(storage.as<std::byte>(),
                        Heap::class_for(u64{storage.capacity} * element_bytes), batch->queue);
}

/// Returns a larger block with the same elements, and frees the old one. After a fault it returns
/// the old one.
RINGLET_DETAIL_OUT_OF_LINE RawStorage enlarged(RawStorage old, u64 count, u32 element_bytes) {
  RawStorage grown = take_storage(count, element_bytes);
  if (grown.address == 0) return old;
  grown.size = old.size;
  if (old.capacity == 0) return grown;
  const u64 bytes = u64{old.size} * element_bytes;
  if constexpr (on_gpu) {
    // Every block is a whole number of Words.
    for (u64 i = 0; i * sizeof(Word) < bytes; ++i)
      at_node_address<Word>(grown.address)[i] = at_node_address<Word>(old.address)[i];
  } else {
    copy_bytes(grown.as<std::byte>(), old.as<std::byte>(), bytes);
  }
  give_storage(old, element_bytes);
  return grown;
}

/// Moves an element by its bytes, as the engine moves whole states. `from` is then no element.
template <class T>
RINGLET_DETAIL_INLINE void relocate(T* to, T* from) {
  copy_bytes(static_cast<std::byte*>(__builtin_assume_aligned(to, alignof(T))),
             static_cast<std::byte*>(__builtin_assume_aligned(from, alignof(T))), sizeof(T));
}

/// Makes a T in the way that `emplace_back` does.
template <class T, class... Arguments>
RINGLET_DETAIL_INLINE T made_from(Arguments&&... arguments) {
  if constexpr (std::is_aggregate_v<T> &&
                !(std::is_same_v<T, std::remove_cvref_t<Arguments>> && ...)) {
    return T{std::forward<Arguments>(arguments)...};
  } else {
    return T(std::forward<Arguments>(arguments)...);
  }
}

/// Assigns a copy, unless it cannot be made whole.
template <class Whole>
RINGLET_DETAIL_INLINE Whole& assign_copy(Whole& to, const Whole& from) {
  Whole copy(from);
  if (!has_faulted()) to = std::move(copy);
  return to;
}

template <class Type>
struct ContainerCannotHoldAPointerOrAnElementAlignedToOver16Bytes;

/// Owns a block with `size` elements at its start. Every container is made of these. It leaves
/// itself empty when it is destroyed.
template <class T>
class Storage {
 public:
  Storage() = default;

  RINGLET_DETAIL_INLINE Storage(const Storage& other) {
    if (!reserve(other.size())) return;
    for (; raw_.size < other.size(); ++raw_.size)
      ::new (place(raw_.size)) T(other.data()[raw_.size]);
  }
  constexpr Storage(Storage&& other) noexcept {
    if (other.raw_.capacity != 0) raw_ = std::exchange(other.raw_, RawStorage{});
  }
  RINGLET_DETAIL_INLINE Storage& operator=(const Storage& other) {  // NOLINT(cert-oop54-cpp)
    assign_copy(*this, other);
    return *this;
  }
  RINGLET_DETAIL_INLINE Storage& operator=(Storage&& other) noexcept {
    if (is_in_placeholder()) return *this;
    // `other` may lie inside one of this storage's elements.
    Storage taken(std::move(other));
    const RawStorage old = raw_;
    raw_ = taken.raw_;
    taken.raw_ = old;
    return *this;
  }
  constexpr ~Storage() {
    if (raw_.capacity != 0) release();
  }

  RINGLET_DETAIL_INLINE T* data() const { return raw_.as<T>(); }
  RINGLET_DETAIL_INLINE u32 size() const { return raw_.size; }
  RINGLET_DETAIL_INLINE u32 capacity() const { return raw_.capacity; }
  RINGLET_DETAIL_INLINE bool is_in_placeholder() const { return raw_.address == 0; }

  /// The element with that index, which must exist.
  RINGLET_DETAIL_INLINE T& operator[](u64 i) const { return at_node_address<T>(raw_.address)[i]; }
  RINGLET_DETAIL_INLINE T& checked(u64 i) const {
    if (i >= raw_.size) [[unlikely]]
      return missing_element<T>();
    return (*this)[i];
  }

  /// Returns false after a fault.
  RINGLET_DETAIL_INLINE bool reserve(u64 count) {
    static_assert(sizeof(Unless < !std::is_pointer_v<T> && alignof(T) <= alignof(Word),
                         ContainerCannotHoldAPointerOrAnElementAlignedToOver16Bytes < T >>) != 0);
    if (count <= raw_.capacity) [[likely]]
      return true;
    raw_ = enlarged(raw_, count, sizeof(T));
    return count <= raw_.capacity;
  }

  /// Appends the value, unless a fault prevents that or has kept the value from being whole.
  RINGLET_DETAIL_INLINE bool push(T&& value) {
    if (!accepts(value) || !reserve(u64{raw_.size} + 1)) return false;
    const u32 end = raw_.size;
    ::new (place(end)) T(std::move(value));
    raw_.size = end + 1;
    return true;
  }

  /// Whether a value that has just been made may be stored.
  RINGLET_DETAIL_INLINE static bool accepts(const T& /*value*/) {
    return std::is_trivially_copyable_v<T> || !has_faulted();
  }

  /// Removes `count` elements from `first` on, which must exist.
  RINGLET_DETAIL_INLINE void erase(u32 first, u32 count) {
    if (count == 0) return;
    const u32 end = raw_.size;
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for (u32 i = first; i < first + count; ++i) (*this)[i].~T();
    }
    for (u32 i = first + count; i < end; ++i) relocate(&(*this)[i - count], &(*this)[i]);
    raw_.size = end - count;
  }

  /// Changes the size, and leaves it to the caller to make or end the elements.
  RINGLET_DETAIL_INLINE void set_size(u32 size) { raw_.size = size; }
  RINGLET_DETAIL_INLINE void* place(u64 i) const { return &(*this)[i]; }

 private:
  void release() {
    erase(0, raw_.size);
    give_storage(std::exchange(raw_, RawStorage{}), sizeof(T));
    keep_stores(this);
  }

  RawStorage raw_;
};

}  // namespace ringlet::detail
