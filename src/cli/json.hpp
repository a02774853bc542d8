// Between JSON and messages. What does not fit throws InvalidArgument.
#pragma once

#include <nlohmann/json.hpp>
#include <ringlet/detail/mailbox.hpp>
#include <ringlet/detail/schema.hpp>

namespace ringlet::cli {

/// It refuses deep nesting and repeated names.
nlohmann::json parse_json(std::string_view text);

/// The message as it travels: its MessagePack if it is packed, and else the struct read from that.
std::vector<std::byte> encode_message(const nlohmann::json& body, const detail::Schema& schema);

/// The JSON text of an answer, from the bytes in which it travels.
std::string decode_answer(detail::Bytes bytes, const detail::Schema& schema);

/// Bytes that are no UTF-8 are replaced.
inline std::string dump_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace ringlet::cli
