// Reports the failure that the thread's FailureRecord holds. Nothing here depends on a type.
#pragma once

#include <ringlet/detail/node/answers.hpp>
#include <ringlet/detail/node/handler_ending.hpp>
#include <ringlet/detail/node/handler_send.hpp>

namespace ringlet::detail {

/// Sends the failure to the reduction or the asker that waits for the handler. If none does, an
/// uncaught exception is counted as a loss.
RINGLET_DETAIL_OUT_OF_LINE void pass_on_failure(Worker& worker, const Failure& failure) {
  const FailureRecord& record = FailureRecord::own(worker.batch());
  if (record.is_for_question) {
    fail_question(worker, status_failed, failure);
  } else if (record.token != 0) {
    answer_bytes(worker, record.token, status_failed, bytes_of(failure), sizeof failure);
  } else if (record.is_uncaught) {
    note_uncaught(worker, record.site, failure);
  }
}

/// Passes on, counts and logs the failure of an actor without a lifecycle.
RINGLET_DETAIL_OUT_OF_LINE void report_failure(Worker& worker) {
  const FailureRecord& record = FailureRecord::own(worker.batch());
  const Failure failure = record.failure();
  pass_on_failure(worker, failure);
  worker.node().count_for(record.site.self, &TypeMeters::failures);
  record_failure(worker, record.site, LineKind::failed, failure);
}

}  // namespace ringlet::detail
