// Python's dict, for generated handlers. Its text follows that of numbers.hpp in a unit that has
// any container.
#include <ringlet/containers.hpp>

namespace ringlet_python {

using ringlet::detail::has_faulted;

/// A HashMap that keeps the order of insertion when an entry is erased. The entries are linked by
/// their numbers, which count from 1 and may change with any call that erases. Zero means none.
template <class K, class V>
struct Dict {
  using Number = std::uint32_t;
  using Key = typename ringlet::HashMap<K, V>::KeyArgument;

  struct Linked {
    V value;
    Number before;
    Number after;
  };

  Number size() const { return static_cast<Number>(map.size()); }
  K& key(Number number) { return map.begin()[number - 1].first; }
  Linked& link(Number number) { return map.begin()[number - 1].second; }

  Number find(Key wanted) {
    // The host fills a map without its table, which this builds.
    map.reserve(size());
    const auto place = static_cast<Number>(map.find(wanted) - map.begin());
    return place == size() ? 0 : place + 1;
  }

  /// Returns false if there is no memory.
  bool set(Key wanted, V value) {
    if (const Number number = find(wanted); number != 0) {
      link(number).value = std::move(value);
      return true;
    }
    if (!map.insert(wanted, {std::move(value), last, 0})) return false;
    forward_from(last) = size();
    last = size();
    return true;
  }

  void erase(Number number) {
    forward_from(link(number).before) = link(number).after;
    back_from(link(number).after) = link(number).before;
    map.erase(map.begin() + (number - 1));
    if (number > size()) return;
    // The map has moved its last entry into the hole.
    forward_from(link(number).before) = number;
    back_from(link(number).after) = number;
  }

  void clear() {
    map.clear();
    first = last = 0;
  }

  Number& forward_from(Number number) { return number != 0 ? link(number).after : first; }
  Number& back_from(Number number) { return number != 0 ? link(number).before : last; }

  ringlet::HashMap<K, Linked> map;
  Number first = 0;
  Number last = 0;
};

}  // namespace ringlet_python
