#pragma once

#include <ostream>
#include <string>

namespace example {

/// Writes an SVG text. It must hold no markup.
inline void label(std::ostream& out, int x, int y, const char* anchor, const std::string& text,
                  const char* colour = "black") {
  out << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "' fill='" << colour
      << "'>" << text << "</text>\n";
}

}  // namespace example
