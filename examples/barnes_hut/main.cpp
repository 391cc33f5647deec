// barnes-hut [BODIES [STEPS]]: a user's program, on the public headers alone.
//
// The CPU keeps an octree up to date as bodies move, and the device walks it for the forces. The
// walk also reports pairs that touch, which the CPU then bounces. Each step is held against a
// direct sum, and the exit status is 1 if they disagree.

#include <tandem/array.hpp>
#include <tandem/fifo.hpp>
#include <tandem/heap.hpp>
#include <tandem/log.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr double opening_angle = 0.5;
constexpr double reach = 0.02;  // Nearer bodies touch. It also softens the force.
constexpr double time_step = 0.02;

struct Vec {
  double x = 0, y = 0, z = 0;

  TANDEM_KERNEL Vec operator+(Vec v) const { return {x + v.x, y + v.y, z + v.z}; }
  TANDEM_KERNEL Vec operator-(Vec v) const { return {x - v.x, y - v.y, z - v.z}; }
  TANDEM_KERNEL Vec operator*(double s) const { return {x * s, y * s, z * s}; }
  TANDEM_KERNEL double length() const { return std::sqrt(x * x + y * y + z * z); }
};

struct Body {
  Vec position;
  Vec velocity;
  double mass = 0;
};

/// A cube that holds one body, or else cubes of half its side.
struct Cell {
  Vec centre;
  double side = 0;
  Body* body = nullptr;
  Cell* child[8] = {};
  Vec mass_centre = {};
  double mass = 0;
};

struct Contact {
  const Body* first;
  const Body* second;
};

TANDEM_KERNEL Vec pull(Vec towards, double mass) {
  const double distance = towards.length() + reach;
  return towards * (mass / (distance * distance * distance));
}

void insert(tandem::Heap& heap, Cell* cell, Body* body) {
  const Vec offset = body->position - cell->centre;
  const Vec sign{offset.x < 0 ? -1. : 1., offset.y < 0 ? -1. : 1., offset.z < 0 ? -1. : 1.};
  Cell* const& child = cell->child[int(sign.x > 0) + 2 * int(sign.y > 0) + 4 * int(sign.z > 0)];
  if (child == nullptr) {
    heap.edit(&child) =
        heap.make<Cell>(cell->centre + sign * (cell->side / 4), cell->side / 2, body);
    return;
  }
  if (Body* const resident = child->body) {
    heap.edit(&child->body) = nullptr;
    insert(heap, child, resident);
  }
  insert(heap, child, body);
}

double extent(Vec v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); }

/// Takes out the bodies that have left their cubes, and frees the cubes that this empties. Returns
/// whether `cell` is empty.
bool evict(tandem::Heap& heap, Cell* cell, std::vector<Body*>& homeless) {
  if (cell->body != nullptr) {
    if (extent(cell->body->position - cell->centre) < cell->side / 2) return false;
    homeless.push_back(cell->body);
    return true;
  }
  for (Cell* const& child : cell->child) {
    if (child == nullptr || !evict(heap, child, homeless)) continue;
    heap.destroy(child);
    heap.edit(&child) = nullptr;
  }
  return std::count(cell->child, cell->child + 8, nullptr) == 8;
}

void weigh(tandem::Heap& heap, Cell* cell) {
  double mass = cell->body != nullptr ? cell->body->mass : 0;
  Vec moment = cell->body != nullptr ? cell->body->position * mass : Vec{};
  for (Cell* child : cell->child) {
    if (child == nullptr) continue;
    weigh(heap, child);
    mass += child->mass;
    moment = moment + child->mass_centre * child->mass;
  }
  heap.edit(&cell->mass) = mass;
  heap.edit(&cell->mass_centre) = moment * (1 / mass);
}

/// Gives each body's acceleration, and pushes each pair that touches once.
void walk(tandem::Heap& heap, const Cell* root, tandem::ArrayView<Body* const> bodies,
          tandem::ArrayView<Vec> accelerations, tandem::FifoView<Contact> contacts,
          tandem::LogView print) {
  const auto lease = heap.lend(tandem::read_only);
  const auto tree = lease.view();
  heap.device().for_each(bodies.size(), [=] TANDEM_KERNEL(std::size_t i) {
    constexpr int most_pending = 128;
    const Body* const self = bodies[i];
    const Vec here = tree[self].position;
    const Cell* pending[most_pending];
    pending[0] = root;
    Vec sum;
    for (int count = 1; count > 0;) {
      const Cell& cell = tree[pending[--count]];
      const Vec towards = cell.mass_centre - here;
      if (cell.body == self) continue;
      // Adding `reach` opens every cube that could hold a contact.
      if (cell.body != nullptr || towards.length() > cell.side / opening_angle + reach) {
        sum = sum + pull(towards, cell.mass);
        if (towards.length() < reach && self < cell.body) {
          static_cast<void>(contacts.try_push({self, cell.body}));  // A lost one fails the check.
        }
      } else if (count + 8 > most_pending) {
        print("body {}: the tree is too deep at a cube of side {}", i, cell.side);
      } else {
        for (const Cell* child : cell.child) {
          if (child != nullptr) pending[count++] = child;
        }
      }
    }
    accelerations[i] = sum;
  });
}

/// Holds up to about 500 of the bodies against the direct sum.
bool agrees(const tandem::Array<Body*>& bodies, const tandem::Array<Vec>& accelerations,
            const std::vector<Contact>& contacts) {
  double error = 0;
  double total = 0;
  for (std::size_t i = 0; i < bodies.size(); i += 1 + bodies.size() / 512) {
    Vec exact;
    int unreported = -1;  // It touches itself.
    for (const Body* other : bodies) {
      const Vec towards = other->position - bodies[i]->position;
      exact = exact + pull(towards, other->mass);
      unreported += int(towards.length() < reach);
    }
    for (const Contact& c : contacts) {
      unreported -= int(c.first == bodies[i] || c.second == bodies[i]);
    }
    if (unreported != 0) return false;
    error += (accelerations[i] - exact).length();
    total += exact.length();
  }
  std::cout << contacts.size() << " contacts, mean error " << 100 * error / total << "%\n";
  return error < 0.02 * total;
}

bool simulate(std::size_t count, int steps) {
  const auto gpu = tandem::Device::best();
  tandem::Heap heap{gpu, {.sharing = tandem::Sharing::phased, .track_writes = true, .check = true}};
  // Pushing is a write, so the queue cannot be in the heap that is lent read-only.
  tandem::Heap live{gpu, tandem::Sharing::live};
  tandem::Fifo<Contact> queue{live, 16 * count};
  const tandem::Log log{gpu};
  tandem::Array<Body*> bodies{gpu, count};
  tandem::Array<Vec> accelerations{gpu, count};

  std::mt19937 random{1};
  std::normal_distribution<double> normal{0, 0.4};
  const auto any = [&] { return Vec{normal(random), normal(random), normal(random)}; };
  for (Body*& body : bodies) body = heap.make<Body>(any(), any(), 1. / double(count));
  Cell* const root = heap.make<Cell>(Vec{}, 65536.);
  std::vector<Body*> homeless{bodies.begin(), bodies.end()};

  for (int step = 0; step < steps; ++step) {
    std::cout << "step " << step << ": " << homeless.size() << " bodies inserted, ";
    for (Body* body : homeless) insert(heap, root, body);
    weigh(heap, root);
    walk(heap, root, bodies.view(), accelerations.view(), queue.view(), log.view());
    std::vector<Contact> contacts;
    while (const auto contact = queue.try_pop()) contacts.push_back(*contact);
    if (!agrees(bodies, accelerations, contacts)) return false;

    for (const Contact& c : contacts) {
      std::swap(heap.edit(&c.first->velocity), heap.edit(&c.second->velocity));
    }
    for (std::size_t i = 0; i < count; ++i) {
      Body& body = heap.edit(bodies[i]);
      body.velocity = body.velocity + accelerations[i] * time_step;
      body.position = body.position + body.velocity * time_step;
    }
    homeless.clear();
    evict(heap, root, homeless);
  }
  std::cout << "verified on " << gpu.capabilities().name << '\n';
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  const int count = argc > 1 ? std::stoi(argv[1]) : 1000;
  const int steps = argc > 2 ? std::stoi(argv[2]) : 4;
  if (count < 2 || steps < 1) throw std::invalid_argument{"it takes at least 2 bodies and 1 step"};
  if (simulate(count, steps)) return 0;
  std::cerr << "barnes-hut: the walk disagrees with the direct sum\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "barnes-hut [BODIES [STEPS]]: " << error.what() << '\n';
  return 2;
}
