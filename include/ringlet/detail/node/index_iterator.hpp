// A random-access iterator for a container that has `operator[]`.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

namespace ringlet::detail {

template <class Whole, class T>
class IndexIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  IndexIterator() = default;
  IndexIterator(Whole& whole, std::size_t index) : whole_(&whole), index_(index) {}

  T& operator*() const { return (*whole_)[index_]; }
  T* operator->() const { return &**this; }
  T& operator[](difference_type offset) const { return *(*this + offset); }

  IndexIterator& operator+=(difference_type offset) {
    index_ += static_cast<std::size_t>(offset);
    return *this;
  }
  IndexIterator& operator-=(difference_type offset) { return *this += -offset; }
  IndexIterator& operator++() { return *this += 1; }
  IndexIterator& operator--() { return *this -= 1; }
  IndexIterator operator++(int) { return {*whole_, index_++}; }
  IndexIterator operator--(int) { return {*whole_, index_--}; }

  friend IndexIterator operator+(IndexIterator at, difference_type offset) { return at += offset; }
  friend IndexIterator operator+(difference_type offset, IndexIterator at) { return at += offset; }
  friend IndexIterator operator-(IndexIterator at, difference_type offset) { return at -= offset; }
  friend difference_type operator-(IndexIterator a, IndexIterator b) {
    return static_cast<difference_type>(a.index_ - b.index_);
  }
  friend bool operator==(IndexIterator a, IndexIterator b) { return a.index_ == b.index_; }
  friend bool operator<(IndexIterator a, IndexIterator b) { return a.index_ < b.index_; }
  friend bool operator>(IndexIterator a, IndexIterator b) { return b < a; }
  friend bool operator<=(IndexIterator a, IndexIterator b) { return !(b < a); }
  friend bool operator>=(IndexIterator a, IndexIterator b) { return !(a < b); }

 private:
  Whole* whole_ = nullptr;
  std::size_t index_ = 0;
};

}  // namespace ringlet::detail
