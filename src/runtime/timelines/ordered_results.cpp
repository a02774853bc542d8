#include "runtime/timelines/ordered_results.hpp"

#include <algorithm>
#include <tuple>

namespace ringlet::detail {

void OrderedResults::add(const EventStamp& stamp, Bytes message) {
  results_.push_back({stamp, delivered_ + results_.size(), bytes_.size(), message.size()});
  bytes_.insert(bytes_.end(), message.begin(), message.end());
  if (!reports_.empty() && stamp.tick < reports_.front().now) ++due_;
}

void OrderedResults::add(const TimelineReport& report) {
  reports_.push_back(report);
  if (reports_.size() == 1) count_due();
}

void OrderedResults::count_due() {
  due_ = 0;
  for (std::size_t i = 0; !reports_.empty() && i < results_.size(); ++i)
    due_ += results_[i].stamp.tick < reports_.front().now ? 1U : 0U;
}

std::optional<TimelineReport> OrderedResults::release() {
  if (reports_.empty() || delivered_ + due_ < reports_.front().results) return std::nullopt;
  const TimelineReport report = reports_.front();
  reports_.pop_front();
  if (due_ != 0) {
    // One sender's results have come in the order sent.
    std::ranges::sort(results_, {}, [](const Result& result) {
      return std::tuple{result.stamp.tick, result.stamp.origin, result.stamp.sender, result.number};
    });
    for (std::span due = std::span{results_}.first(due_); !due.empty();) {
      const auto end = std::ranges::find_if(
          due, [&](const Result& result) { return result.stamp.serial != due[0].stamp.serial; });
      deliver({due.begin(), end});
      due = {end, due.end()};
    }
    delivered_ += due_;
    results_.erase(results_.begin(), results_.begin() + static_cast<std::ptrdiff_t>(due_));
    std::vector<std::byte> kept;
    for (Result& result : results_) {
      const Bytes bytes = bytes_in(result);
      result.offset = kept.size();
      kept.insert(kept.end(), bytes.begin(), bytes.end());
    }
    bytes_.assign(kept.begin(), kept.end());
  }
  count_due();
  return report;
}

void OrderedResults::deliver(std::span<const Result> results) const {
  const bool packed = Note{results[0].stamp.message} == Note::packed_result;
  const Header to{Header::address(host_group, results[0].stamp.serial).with_form(Form::tell).bits |
                  (packed ? packed_bit : 0)};
  if (parts_.ports.is_elsewhere(to)) {
    for (const Result& result : results) parts_.ports.forward({to}, bytes_in(result));
    return;
  }
  const auto port = parts_.ports.find(to);
  if (!port || port->message_size() != (packed ? variable_size : results[0].size))
    return parts_.dead_letters.count(Cause::no_receiver, to, results.size());
  std::vector<std::byte> run;
  for (const Result& result : results) {
    const Bytes bytes = bytes_in(result);
    packed ? port->deliver(bytes, 0)
           : static_cast<void>(run.insert(run.end(), bytes.begin(), bytes.end()));
  }
  if (!packed) port->deliver(run.data(), results.size());
}

}  // namespace ringlet::detail
