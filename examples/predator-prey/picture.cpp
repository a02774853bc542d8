#include <algorithm>
#include <string>

#include "../common/svg.hpp"
#include "run.hpp"

namespace meadow {
namespace {

using example::label;

constexpr int height = 240;
constexpr int chart_width = 440;
constexpr int shown_patches = 48;
constexpr const char* sheep_colour = "#1f77b4";
constexpr const char* wolf_colour = "#d62728";

void draw_populations(const std::vector<Census>& populations, std::ostream& out) {
  std::uint32_t most = 0;
  for (const Census& each : populations) most = std::max({most, each.sheep, each.wolves});
  const std::uint32_t top = (most / 10'000 + 1) * 10'000;
  out << "<path d='M0 0V" << height << "H" << chart_width << "' stroke='black' fill='none'/>\n";
  for (const auto count : {&Census::sheep, &Census::wolves}) {
    out << "<polyline fill='none' stroke-width='2' stroke='"
        << (count == &Census::sheep ? sheep_colour : wolf_colour) << "' points='";
    for (std::size_t step = 0; step < populations.size(); ++step) {
      out << static_cast<double>(step * chart_width) / static_cast<double>(populations.size())
          << ',' << height - height * static_cast<double>(populations[step].*count) / top << ' ';
    }
    out << "'/>\n";
  }
  label(out, -6, 4, "end", std::to_string(top));
  label(out, -6, height + 4, "end", "0");
  label(out, chart_width, height + 18, "end", std::to_string(populations.size()) + " steps");
  label(out, chart_width / 2 - 8, -10, "end", "Sheep", sheep_colour);
  label(out, chart_width / 2 + 8, -10, "start", "Wolves", wolf_colour);
}

void draw_corner(const std::vector<Animal>& animals, std::ostream& out) {
  constexpr int shown = shown_patches * patch_width;
  out << "<path d='M0 0V" << height << "H" << height << "V0Z' fill='#f2f7ec' stroke='black'/>\n";
  for (const Species species : {Species::sheep, Species::wolf}) {
    out << "<path stroke-width='2' stroke-linecap='round' stroke='"
        << (species == Species::sheep ? sheep_colour : wolf_colour) << "' d='";
    for (const Animal& each : animals) {
      if (each.species == species && each.place.x < shown && each.place.y < shown)
        out << 'M' << each.place.x * height / shown << ' ' << each.place.y * height / shown << "h0";
    }
    out << "'/>\n";
  }
  label(out, height / 2, -10, "middle", "A corner of the world at the end");
}

}  // namespace

void draw(const Run& run, std::ostream& out) {
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='790' height='300' "
         "font-family='sans-serif' "
         "font-size='13'>\n<rect width='790' height='300' fill='white'/>\n"
         "<g transform='translate(60 30)'>\n";
  draw_populations(run.populations, out);
  out << "</g>\n<g transform='translate(535 30)'>\n";
  draw_corner(run.animals, out);
  out << "</g>\n</svg>\n";
}

}  // namespace meadow
