// What the tests of actors with a lifecycle share.
#pragma once

#include "actors/lives.hpp"
#include "support/backends.hpp"

namespace test {

inline const auto finds_no_receiver = testing::Throws<ringlet::Undeliverable>(
    testing::Property(&ringlet::Undeliverable::reason, ringlet::DeadLetterReason::no_receiver));

inline Report started(std::int64_t value) { return {Moment::started, value}; }
inline Report stopped(std::int64_t value) { return {Moment::stopped, value}; }

inline ringlet::Supervision quietly(ringlet::OnFailure action) {
  return {.on_failure = action, .log_failures = false};
}

}  // namespace test
