// Actors whose states have containers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>
#include <ringlet/random.hpp>

namespace test {

/// One change to a collection of containers. The same steps are applied to the standard's.
struct Edit {
  enum class Kind : std::uint8_t { append, shrink, insert, erase, copy, reset };

  Kind kind;
  std::uint32_t value;
};

struct Edits {
  std::uint64_t seed;
  std::uint32_t count;
};

inline Edit draw_edit(ringlet::Random& random) {
  const int choice = random.below(1000);
  const Edit::Kind kind = choice < 500   ? Edit::Kind::append
                          : choice < 650 ? Edit::Kind::shrink
                          : choice < 800 ? Edit::Kind::insert
                          : choice < 990 ? Edit::Kind::erase
                          : choice < 999 ? Edit::Kind::copy
                                         : Edit::Kind::reset;
  return {kind, random.below(300U)};
}

struct Branch {
  int label = 0;
  ringlet::Vector<Branch> branches;
};

/// Has every container, some within others.
struct Collection {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  ringlet::Vector<std::uint32_t> vector;
  ringlet::Deque<ringlet::String> deque;
  ringlet::HashMap<std::uint32_t, ringlet::Vector<std::uint16_t>> lists;
  ringlet::HashMap<ringlet::String, int> words;
  ringlet::PriorityQueue<std::uint32_t, ringlet::Greater> queue;
  std::array<ringlet::String, 2> texts;
  Branch tree;

  void on(Edits edits) {
    ringlet::Random random{edits.seed, 0};
    for (std::uint32_t i = 0; i < edits.count; ++i) apply(draw_edit(random));
  }

  void apply(Edit edit) {
    const std::uint32_t value = edit.value;
    ringlet::String word;
    for (std::uint32_t rest = value; rest != 0; rest /= 3)
      word += static_cast<char>('a' + rest % 3);
    switch (edit.kind) {
      case Edit::Kind::append:
        vector.push_back(value);
        deque.push_back(word);
        lists[value].push_back(static_cast<std::uint16_t>(vector.size()));
        ++words[word];
        queue.push(value);
        texts[value % 2] += word;
        break;
      case Edit::Kind::shrink:
        if (!vector.empty()) vector.pop_back();
        if (!deque.empty()) value % 2 == 0 ? deque.pop_front() : deque.pop_back();
        if (!queue.empty()) queue.pop();
        texts[0].erase(0, value);
        break;
      case Edit::Kind::insert:
        vector.insert(vector.begin() + value % (vector.size() + 1), value);
        deque.push_front(word);
        tree.branches.emplace_back(static_cast<int>(value), ringlet::Vector<Branch>(value % 3));
        break;
      case Edit::Kind::erase:
        ringlet::erase_if(vector, [&](std::uint32_t each) { return each == value; });
        erase_if(queue, [&](std::uint32_t each) { return each % 100 == value; });
        lists.erase(value);
        words.erase(word);
        break;
      case Edit::Kind::copy: {
        const Collection copy = *this;
        *this = copy;
        break;
      }
      case Edit::Kind::reset:
        lists.clear();
        deque = {};
        break;
    }
  }
};
RINGLET_ACTOR(Collection, Edits);

struct Store {
  std::uint32_t count;
};
struct Peek {
  std::uint32_t index;
};
struct Stored {};
struct Crash {};
struct Quit {};
struct Breed {
  bool with_elements;
};
struct Sum {};
struct Misuse {};

struct Hoarder {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  ringlet::Vector<std::uint64_t> items;
  int generation = 0;

  void on(Store store) {
    for (std::uint32_t i = 0; i < store.count; ++i) items.push_back(items.size());
  }
  std::uint64_t on(Peek peek) const { return items[peek.index]; }
  std::uint64_t on(Stored) const { return items.size(); }
  void on(ringlet::Context<Hoarder>& ctx, Crash) { ctx.fail(1, "told to"); }
  void on(ringlet::Context<Hoarder>& ctx, Quit) { ctx.stop(); }
  void on(ringlet::Context<Hoarder>& ctx, Breed breed) {
    Hoarder child;
    child.generation = generation + 1;
    if (breed.with_elements) child.items = items;
    ctx.spawn(ctx.pool(), child);
  }
};
RINGLET_ACTOR(Hoarder, Store, Peek, Stored, Crash, Quit, Breed);

/// A keyed actor whose fields are private.
class Journal {
 public:
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};

  void on(Store store) { pages_[store.count % 3].resize(store.count, store.count); }
  std::uint64_t on(Sum) const {
    std::uint64_t sum = 0;
    for (const auto& [number, page] : pages_) {
      for (const std::uint32_t each : page) sum += each;
    }
    return sum;
  }
  /// Goes on using a value that the map lacks.
  void on(Misuse) {
    ringlet::Vector<std::uint32_t>& missing = pages_.at(99);
    missing.push_back(1);
    missing = std::move(pages_.at(1));
  }

 private:
  ringlet::HashMap<std::uint32_t, ringlet::Vector<std::uint32_t>> pages_;
};
RINGLET_ACTOR(Journal, Store, Sum, Misuse);

/// Has a container only as a local variable.
struct Scribbler {
  std::uint64_t on(Store store) const {
    ringlet::Vector<std::uint64_t> scratch(store.count, 2);
    return scratch.size() + scratch.back();
  }
};
RINGLET_ACTOR(Scribbler, Store);

/// Makes the rarer calls on local containers, and spells out what they then hold.
struct Speller {
  static ringlet::Text<60> on(Sum) {
    ringlet::Deque<ringlet::String> words{"pear", "fig"};
    words.reserve(9);
    words.push_front("quince");
    words.emplace_back("apple");
    std::sort(words.begin(), words.end());
    ringlet::Vector<ringlet::String> list{"<", ">"};
    list.insert(list.begin() + 1, words.begin(), words.end());
    ringlet::HashMap<ringlet::String, char> marks{{"fig", '1'}, {"fig", '2'}};
    marks.reserve(100);
    marks.insert({"pear", '3'});
    ringlet::PriorityQueue<ringlet::String> last;
    last.reserve(2);
    ringlet::String text;
    for (auto word = list.rbegin(); word != list.rend(); ++word) {
      text = text + *word + " ";
      if (marks.count(*word) != 0) text += marks.at(*word);
      last.emplace(*word);
    }
    if (words == ringlet::Deque<ringlet::String>(words) && list.at(2) > list.at(1))
      text += last.top();
    return text.view();
  }
};
RINGLET_ACTOR(Speller, Sum);

/// Every member of its team reads an element.
struct Reader {
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::warp};
  ringlet::Vector<int> items{1, 2, 3};

  int on(ringlet::Team<Reader>& team, Store store) const {
    return team.sum(store.count, [&](std::size_t i) { return items[i]; });
  }
};
RINGLET_ACTOR(Reader, Store);

}  // namespace test
