// Scores the series in CSV files, with one AnomalyDetector for each file.
#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>

#include "../common/csv.hpp"
#include "scoring.hpp"

namespace {

constexpr std::string_view usage =
    "usage: anomaly [--decimal-comma | --decimal-point] FILE...\n"
    "\n"
    "Reads CSV files with the columns timestamp and value, and prints\n"
    "series,timestamp,value,score for each row. A series is named by its file's stem.\n"
    "\n"
    "  --decimal-comma  values are written as 1,5 and not as 1.5\n"
    "  --decimal-point  1.500 is one and a half, even in a file with semicolons\n";

/// The shortest text that reads back as the same number.
std::string exact(double number) {
  std::array<char, 512> text{};
  const double size = std::fabs(number);
  const auto format = size == 0 || (size >= 1e-5 && size < 1e17) ? std::chars_format::fixed
                                                                 : std::chars_format::scientific;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, format).ptr};
}

void run(const std::vector<std::filesystem::path>& files, example::DecimalMark mark) {
  std::vector<anomaly::Series> series;
  for (auto file = files.begin(); file != files.end(); ++file) {
    const auto twin = std::find_if(files.begin(), file,
                                   [&](auto& other) { return other.stem() == file->stem(); });
    if (twin != file) {
      throw std::runtime_error{twin->string() + " and " + file->string() +
                               " would both be the series " + file->stem().string()};
    }
    series.push_back(anomaly::read_series(*file, mark));
  }

  ringlet::System system;
  const auto scores = anomaly::score(system, series);

  std::cout << "series,timestamp,value,score\n";
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::string name = example::csv_field(files[i].stem().string());
    for (std::size_t row = 0; row < scores[i].size(); ++row) {
      std::cout << name << ',' << example::csv_field(series[i].timestamps[row]) << ','
                << exact(series[i].samples[row].value) << ',' << exact(scores[i][row]) << '\n';
    }
  }
  if (!std::cout.flush()) throw std::runtime_error{"the output could not be written"};
}

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  std::vector<std::filesystem::path> files;
  auto mark = example::DecimalMark::unstated;
  bool options = true;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (!options || !word.starts_with('-')) {
      files.emplace_back(word);
    } else if (word == "--") {
      options = false;
    } else if (word == "--decimal-comma") {
      mark = example::DecimalMark::comma;
    } else if (word == "--decimal-point") {
      mark = example::DecimalMark::point;
    } else if (word == "--help" || word == "-h") {
      std::cout << usage;
      return 0;
    } else {
      std::cerr << "anomaly: unknown option " << word << '\n' << usage;
      return 2;
    }
  }
  if (files.empty()) {
    std::cerr << usage;
    return 2;
  }
  run(files, mark);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "anomaly: " << error.what() << '\n';
  return 1;
}
