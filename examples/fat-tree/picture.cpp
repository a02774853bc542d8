#include <cmath>

#include "../common/svg.hpp"
#include "run.hpp"

namespace fat_tree {
namespace {

using example::label;

constexpr int width = 560;
constexpr int height = 260;

struct SizeClass {
  std::uint64_t below;
  const char* name;
  const char* colour;
};

constexpr SizeClass size_classes[] = {{10'000, "Under 10 kB", "#1f77b4"},
                                      {100'000, "10 to 100 kB", "#2ca02c"},
                                      {UINT64_MAX, "Larger flows", "#d62728"}};

}  // namespace

void draw(std::span<const Flow> flows, std::span<const Completion> completions, std::ostream& out) {
  // The times are decimal logarithms of microseconds.
  std::vector<double> times[std::size(size_classes)];
  int decades = 1;
  for (const Completion& each : completions) {
    const Flow& flow = flows[each.flow];
    const auto* size = std::ranges::upper_bound(size_classes, flow.bytes, {}, &SizeClass::below);
    const double time = std::log10(static_cast<double>(each.time - flow.start) / 1000);
    times[size - size_classes].push_back(time);
    decades = std::max(decades, static_cast<int>(std::ceil(time)));
  }

  out << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-60 -36 670 350' width='670' "
         "font-family='sans-serif' font-size='13'>\n"
         "<rect x='-60' y='-36' width='670' height='350' fill='white'/>\n";
  for (int decade = 0; decade <= decades; ++decade) {
    const int x = decade * width / decades;
    out << "<path d='M" << x << " 0V" << height << "' stroke='#ddd'/>\n";
    label(out, x, height + 18, "middle", std::to_string(std::llround(std::pow(10, decade))));
  }
  for (int percent = 0; percent <= 100; percent += 25) {
    const int y = height - percent * height / 100;
    out << "<path d='M0 " << y << "H" << width << "' stroke='#ddd'/>\n";
    label(out, -8, y + 4, "end", std::to_string(percent) + "%");
  }
  label(out, width / 2, height + 42, "middle", "Completion time in microseconds");
  label(out, 0, -14, "start", "Flows complete");
  for (std::size_t size = 0; size < std::size(size_classes); ++size) {
    constexpr std::size_t points = 200;
    std::vector<double>& sorted = times[size];
    std::ranges::sort(sorted);
    out << "<polyline fill='none' stroke-width='2' stroke='" << size_classes[size].colour
        << "' points='";
    for (std::size_t i = 0; i <= points && !sorted.empty(); ++i) {
      out << std::lround(sorted[i * (sorted.size() - 1) / points] * width / decades) << ','
          << height - static_cast<double>(i * height) / points << ' ';
    }
    out << "'/>\n";
    label(out, width - 110 * (2 - static_cast<int>(size)), -14, "end", size_classes[size].name,
          size_classes[size].colour);
  }
  out << "</svg>\n";
}

}  // namespace fat_tree
