#include "cli/answer_printer.hpp"

#include <fmt/format.h>

#include <climits>
#include <ringlet/error.hpp>

#include "cli/json.hpp"

namespace ringlet::cli {
namespace {

std::string output_line(std::size_t line, std::string_view what, const std::string& json) {
  return fmt::format("{{\"line\":{},\"{}\":{}}}\n", line, what, json);
}

}  // namespace

AnswerPrinter::~AnswerPrinter() {
  finish(Duration::zero());
  thread_.join();
}

void AnswerPrinter::push(Pending pending) {
  std::unique_lock lock{mutex_};
  while (pending_.size() >= most_pending && !stop_.made())
    changed_.wait_for(lock, std::chrono::milliseconds{100});
  pending_.push_back(std::move(pending));
  changed_.notify_all();
}

bool AnswerPrinter::finish(Duration timeout) {
  std::unique_lock lock{mutex_};
  finishing_ = true;
  changed_.notify_all();
  return changed_.wait_until(lock, detail::deadline_after(timeout), [&] { return finished_; });
}

void AnswerPrinter::run() {
  for (;;) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return !pending_.empty() || finishing_; });
    std::deque<Pending> batch = std::exchange(pending_, {});
    finished_ = batch.empty();
    changed_.notify_all();
    if (finished_) return;
    lock.unlock();
    for (; !batch.empty(); batch.pop_front()) {
      const std::string outcome = await_outcome(batch.front());
      // A pipe takes up to PIPE_BUF bytes whole or not at all, so a stop leaves no half line in it.
      if (unwritten_.size() + outcome.size() > PIPE_BUF) flush();
      unwritten_ += outcome;
      unwritten_through_ = batch.front().line;
    }
    flush();
  }
}

std::string AnswerPrinter::await_outcome(Pending& pending) {
  try {
    if (pending.answer.valid()) {
      if (!pending.answer.wait_for(std::chrono::microseconds{200})) flush();
      const dynamic::Reply answer = pending.answer.get();
      const std::optional<dynamic::Type>& type = pending.message->reply();
      return type ? output_line(pending.line, "reply", decode_answer(answer.bytes, *type).text)
                  : "";
    }
  } catch (const Undeliverable& error) {
    pending.error = error.what();
    if (error.reason() == DeadLetterReason::out_of_memory)
      pending.error += "; --capacity sets a group's, unless it was restored";
  } catch (const DeviceFault& fault) {
    pending.error = fault.what();
    stop_.make();
  } catch (const std::exception& error) {
    pending.error = error.what();
  }
  saw_bad_line_ = true;
  return output_line(pending.line, "error", dump_json(pending.error));
}

void AnswerPrinter::flush() {
  if (given_up_) return;
  const bool written = output_.write(unwritten_);
  unwritten_.clear();
  if (!written) return stop_.make();
  printed_through_ = unwritten_through_;
}

}  // namespace ringlet::cli
