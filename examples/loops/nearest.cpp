// The mean distance from each point of a cloud to its nearest neighbour, by nanoflann as it is.
//
// tandem-loop-nearest FILE reads an XYZ file: each line begins with a point's three coordinates.

#include <tandem/loops.hpp>

#include <nanoflann.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Point = std::array<double, 3>;

struct Cloud {
  std::vector<Point> points;

  std::size_t kdtree_get_point_count() const { return points.size(); }
  double kdtree_get_pt(std::size_t i, std::size_t axis) const { return points[i][axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box&) const {
    return false;
  }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3>;

Cloud read_cloud(const char* path) {
  std::ifstream file{path};
  if (!file) throw std::runtime_error{"cannot open it"};
  Cloud cloud;
  std::size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    if (++number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    const std::size_t start = line.find_first_not_of(" \t\r");
    if (start == std::string::npos || line[start] == '#') continue;
    // Where spaces part the fields, a comma may be a decimal one, and is refused.
    if (std::istringstream words{line};
        std::distance(std::istream_iterator<std::string>{words}, {}) == 1 ||
        line.find(", ") != std::string::npos) {
      std::ranges::replace(line, ',', ' ');
    }
    std::istringstream fields{line + ' '};
    Point& point = cloud.points.emplace_back();
    if (!(fields >> point[0] >> point[1] >> point[2]) || std::isspace(fields.peek()) == 0) {
      throw std::runtime_error{"line " + std::to_string(number) +
                               " does not begin with three numbers"};
    }
  }
  if (cloud.points.size() < 2) throw std::runtime_error{"it has fewer than two points"};
  return cloud;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return std::fputs("usage: tandem-loop-nearest FILE\n", stderr), 2;
  const Cloud cloud = read_cloud(arguments[1]);
  const Tree tree{3, cloud};

  std::vector<double> distances(cloud.points.size());
  tandem::parallel_for(std::size_t{0}, cloud.points.size(), [&](std::size_t i) {
    std::array<std::uint32_t, 2> found{};  // The first is the point itself.
    std::array<double, 2> squares{};
    tree.knnSearch(cloud.points[i].data(), 2, found.data(), squares.data());
    distances[i] = std::sqrt(squares[1]);
  });

  const double sum = std::accumulate(distances.begin(), distances.end(), 0.0);
  std::printf("%zu points, %g apart on average\n", distances.size(),
              sum / double(distances.size()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", arguments[1], error.what());
  return 1;
}
