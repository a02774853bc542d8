// What the host and the hand-written kernels pass each other.
#pragma once

#include <cstdint>

namespace bench {

/// A batch's requests for one key form a chain, which the first one's thread works through.
template <class Request>
struct alignas(16) RequestSlot {
  Request request;
  std::uint32_t key;
  std::uint16_t next;  ///< Zero at the end.
  bool first;
};

template <class Answer>
struct alignas(16) AnswerSlot {
  Answer answer;
  std::uint32_t done;
};

inline constexpr std::uint32_t search_tiles = 128;
inline constexpr std::uint32_t tile_vectors = 512;
inline constexpr std::uint32_t search_threads = 256;
inline constexpr std::uint32_t fill_ring_size = 1 << 16;

/// Distances are the bits of doubles that are not negative, and so compare as integers.
struct Frontier {
  std::uint32_t near_count;
  std::uint32_t far_count;
  unsigned long long nearest_far;
};

struct PathStep {
  const std::size_t* first_edge;
  const std::uint32_t* targets;
  const double* weights;
  unsigned long long* distances;
  std::uint32_t* near_marks;  ///< The last step that listed each vertex as near.
  std::uint32_t* far_marks;   ///< The last round that listed it as far.
  const std::uint32_t* listed;
  std::uint32_t* near;
  std::uint32_t* far;
  Frontier* frontier;
  std::uint32_t count;
  std::uint32_t step;
  std::uint32_t round;
  double settled;  ///< Those up to this distance are done.
  double horizon;
};

}  // namespace bench
