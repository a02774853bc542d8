// Generating, reading and writing flows.
#include <array>
#include <cmath>
#include <ringlet/random.hpp>

#include "../common/decimals.hpp"
#include "../common/table.hpp"
#include "run.hpp"

namespace fat_tree {
namespace {

using example::BadLine;
using example::Record;

constexpr std::uint64_t largest_flow = std::uint64_t{1} << 40;
/// Every whole number up to here is exact as a double.
constexpr std::uint64_t latest_start = std::uint64_t{1} << 53;

/// Reads one column's whole numbers, which a spreadsheet may have written as 12.0 or 1.2E+06.
class Column {
 public:
  Column(const std::string& name, std::uint64_t least, std::uint64_t most)
      : name_(name), least_(least), most_(most), numbers_(name, example::DecimalMark::unstated) {}

  std::uint64_t read(std::string_view text, std::size_t line) {
    // 1,000 and 1.000 may each be one or a thousand.
    const bool may_be_grouped =
        text.find(',') != std::string_view::npos ||
        (text.size() > 4 && text.ends_with(".000") && !text.starts_with("0."));
    const double value = may_be_grouped ? -1 : numbers_.read(text, line);
    if (value != std::floor(value) || value < static_cast<double>(least_) ||
        value > static_cast<double>(most_)) {
      throw BadLine{line, "the " + name_ + " '" + std::string{text} +
                              "' is not a plain whole number from " + std::to_string(least_) +
                              " to " + std::to_string(most_)};
    }
    return static_cast<std::uint64_t>(value);
  }

 private:
  std::string name_;
  std::uint64_t least_;
  std::uint64_t most_;
  example::Decimals numbers_;
};

bool starts_with_numbers(const Record& row) {
  return row.fields.size() >= 4 && std::ranges::all_of(row.fields, [](const std::string& field) {
           return field.find_first_of("0123456789") == 0;
         });
}

std::vector<Flow> flows_in(std::string_view text, Topology topology) {
  const std::vector<example::Names> names{
      {"source", "src"}, {"destination", "dst"}, {"bytes"}, {"start_ns", "start ns"}};
  std::optional<example::Table> table =
      example::find_table(example::checked_text(text), names, starts_with_numbers);
  if (!table)
    throw BadLine{1, "no header names the columns source, destination, bytes and start_ns"};
  std::array columns{Column{"source", 0, topology.hosts() - 1},
                     Column{"destination", 0, topology.hosts() - 1},
                     Column{"size", 1, largest_flow}, Column{"start", 0, latest_start}};
  std::vector<Flow> flows;
  for (Record row; table->next(row);) {
    if (row.fields == table->header.fields) continue;
    const auto cell = [&](std::size_t i) { return columns[i].read(table->cell(row, i), row.line); };
    const Flow flow{static_cast<std::uint32_t>(cell(0)), static_cast<std::uint32_t>(cell(1)),
                    cell(2), cell(3)};
    if (flow.source == flow.destination)
      throw BadLine{row.line, "the flow goes from a host to itself"};
    if (flows.size() == most_flows) throw BadLine{row.line, "there are over 100,000,000 flows"};
    flows.push_back(flow);
  }
  if (flows.empty()) throw BadLine{table->header.line, "the table has no flows"};
  return flows;
}

}  // namespace

std::vector<Flow> generate_flows(Topology topology, std::uint64_t count, double load,
                                 std::uint64_t seed) {
  constexpr double smallest = 1024;
  constexpr double span = 1024;
  const double mean_bytes = smallest * (span - 1) / std::log(span);
  const double per_nanosecond = load * topology.hosts() * gigabits_per_second / 8 / mean_bytes;
  ringlet::Random random{seed, 0};
  std::vector<Flow> flows(count);
  double time = 0;
  for (Flow& flow : flows) {
    flow.source = random.below(topology.hosts());
    flow.destination = (flow.source + 1 + random.below(topology.hosts() - 1)) % topology.hosts();
    flow.bytes = static_cast<std::uint64_t>(smallest * std::pow(span, random.uniform()));
    flow.start = static_cast<Nanoseconds>(time += random.exponential(per_nanosecond));
  }
  return flows;
}

std::vector<Flow> read_flows(const std::filesystem::path& file, Topology topology) {
  std::vector<Flow> flows;
  example::parse_file(file, [&](std::string_view text) { flows = flows_in(text, topology); });
  return flows;
}

void write_completions(std::span<const Flow> flows, std::span<const Completion> completions,
                       std::ostream& out) {
  std::vector<Nanoseconds> ends(flows.size());
  for (const Completion& each : completions) ends[each.flow] = each.time;
  out << "source,destination,bytes,start_ns,completion_ns\n";
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const Flow& flow = flows[i];
    out << flow.source << ',' << flow.destination << ',' << flow.bytes << ',' << flow.start << ','
        << ends[i] - flow.start << '\n';
  }
}

}  // namespace fat_tree
