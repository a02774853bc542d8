// Turning one input line of `ringlet run` into an ask.
#pragma once

#include "cli/answer_printer.hpp"
#include "cli/catalogue.hpp"
#include "cli/directory.hpp"
#include "cli/line_reader.hpp"

namespace ringlet::cli {

/// Sends the message that a line describes. Every line is an ask, so that a failure comes back even
/// from a handler that returns nothing. If the line is bad, it throws an Error and sends nothing.
Pending send_request(const LineReader::Line& line, const Catalogue& catalogue, Directory& directory,
                     detail::Lane& lane);

}  // namespace ringlet::cli
