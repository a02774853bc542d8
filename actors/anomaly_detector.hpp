/// @file
/// A streaming anomaly detector, with one actor for each series.
///
/// It computes the windowed Gaussian score of the Numenta Anomaly Benchmark. See
/// [Anomaly detector](docs/anomaly.md).
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// Gives an `AnomalyDetector` its series' next value. An ask gets the value's score.
struct Sample {
  double value;  ///< The value to score.
};

/// Tells a listener of a sample whose score was above the threshold.
struct Anomaly {
  std::uint32_t series;    ///< The detector's index in its group.
  std::uint64_t position;  ///< How many samples came before this one.
  double value;            ///< The sample's value.
  double score;            ///< The sample's score.
};

/// Tells an `AnomalyDetector` where and when to report anomalies, in place of any earlier setting.
struct WatchAnomalies {
  Recipient<Anomaly> listener;  ///< Who gets each `Anomaly`. A null one turns the reports off.
  double threshold;             ///< Scores above this are reported.
  std::uint64_t warm_up;        ///< How many of the series' first samples are never reported.
};

/// An actor that scores each value of one series against a window of the values before it.
///
/// A value's score is the normal distribution function of its distance from the window's mean, in
/// standard deviations: 0.5 at the mean, and towards 1 far from it. The first value scores 0.
///
/// The window grows until it holds `window` values, and then slides by `step` values at a time. A
/// value that is not finite scores NaN and stays out of the window.
///
/// @code
/// auto detectors = system.spawn<ringlet::actors::AnomalyDetector>(100);
/// const double score = system.ask(detectors[0], ringlet::actors::Sample{21.5}).get();
/// @endcode
class AnomalyDetector {
 public:
  /// The most values that the window holds.
  static constexpr std::uint32_t window = 6400;
  /// How many values a full window replaces at a time.
  static constexpr std::uint32_t step = 100;

  /// Sets the listener, the threshold and the warm-up.
  void on(WatchAnomalies watch) { watch_ = watch; }

  /// Scores a sample, reports it if it is an anomaly, and answers with the score.
  double on(Context<AnomalyDetector>& ctx, Sample sample) {
    const std::uint64_t position = samples_++;
    const double score = take(sample.value);
    if (watch_.listener && position >= watch_.warm_up && score > watch_.threshold) {
      ctx.tell(watch_.listener, Anomaly{ctx.index(), position, sample.value, score});
    }
    return score;
  }

  /// Scores a value and adds it to the window, without telling any listener. It also works on a
  /// detector outside a system.
  /// @param value The series' next value.
  /// @return Its score.
  double take(double value) {
    if (!std::isfinite(value)) return std::numeric_limits<double>::quiet_NaN();
    const double score = score_of(value);
    remember(value);
    return score;
  }

 private:
  static constexpr std::uint32_t steps = window / step;

  struct Moments {
    double mean = 0;
    double squares = 0;  ///< The sum of the squared distances from the mean.

    /// Welford's update, for the `count`th value.
    void add(double value, std::uint32_t count) {
      const double before = value - mean;
      mean += before / count;
      squares += before * (value - mean);
    }
  };

  double score_of(double value) const {
    if (held_ == 0) return 0;
    const double deviation = std::sqrt(whole_.squares / held_);
    const double distance = std::fabs(value - whole_.mean) / (deviation == 0 ? 1e-6 : deviation);
    return 1 - 0.5 * std::erfc(distance / std::sqrt(2.0));
  }

  void remember(double value) {
    const bool full = held_ == window;
    if (!full) whole_.add(value, ++held_);
    newest_.add(value, ++in_newest_);
    if (in_newest_ < step) return;
    steps_[oldest_] = newest_;
    oldest_ = (oldest_ + 1) % steps;
    newest_ = {};
    in_newest_ = 0;
    if (full) slide();
  }

  /// Recomputes the window's moments from its steps, so that no rounding error builds up. The sum
  /// is taken relative to the first step's mean, so that a constant series has exactly no
  /// deviation.
  void slide() {
    const double first = steps_[0].mean;
    double sum = 0;
    for (const Moments& part : steps_) sum += part.mean - first;
    const double mean = first + sum / steps;
    double squares = 0;
    for (const Moments& part : steps_)
      squares += part.squares + step * (part.mean - mean) * (part.mean - mean);
    whole_ = {mean, squares};
  }

  WatchAnomalies watch_{};
  std::uint64_t samples_ = 0;
  Moments whole_;   ///< The moments of the window.
  Moments newest_;  ///< The moments of the values since the last whole step.
  std::uint32_t held_ = 0;
  std::uint32_t in_newest_ = 0;
  std::uint32_t oldest_ = 0;
  /// The window only ever loses a whole step, so the values themselves need not be kept.
  std::array<Moments, steps> steps_{};
};
RINGLET_ACTOR(AnomalyDetector, WatchAnomalies, Sample);

}  // namespace ringlet::actors
