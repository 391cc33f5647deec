#include <algorithm>
#include <chrono>
#include <future>
#include <numeric>
#include <random>
#include <thread>

#include "graph/algorithms/bfs.hpp"
#include "graph/algorithms/pagerank.hpp"
#include "graph/algorithms/sssp.hpp"
#include "graph/algorithms/wcc.hpp"
#include "graph/generators.hpp"
#include "modes.hpp"
#include "support/devices.hpp"

namespace graph {
namespace {

/// All four algorithms on one engine.
struct Suite {
  Suite(LinkedGraph& linked, Mode mode, const EngineOptions& options = {})
      : engine{linked, mode, options} {}

  void expect_serial_answers(Vertex source) {
    const LinkedGraph& graph = engine.graph();
    EXPECT_TRUE(std::ranges::equal(bfs.run(source), serial_bfs(graph, source)));
    EXPECT_TRUE(std::ranges::equal(sssp.run(source), serial_sssp(graph, source)));
    EXPECT_TRUE(std::ranges::equal(wcc.run(), serial_wcc(graph)));
    EXPECT_TRUE(same_ranks(pagerank.run(2), serial_pagerank(graph, 2)));
    const RankOptions weighted{.damping = 0.6, .weighted = true};
    EXPECT_TRUE(same_ranks(pagerank.run(2, weighted), serial_pagerank(graph, 2, weighted)));
  }

  Engine engine;
  Bfs bfs{engine};
  Sssp sssp{engine};
  Wcc wcc{engine};
  PageRank pagerank{engine};
};

/// Vertex 0 gets an edge to each of the first `count` vertices.
void add_hub(Generated& made, Vertex count) {
  made.vertices = std::max(made.vertices, count);
  for (Vertex to = 1; to < count; ++to) {
    made.edges.push_back({0, to});
    made.weights.push_back(1 + to % 7);
  }
}

void check_changing_graph(const tandem::Device& device, Mode mode, bool directed, unsigned scale) {
  SCOPED_TRACE(std::string{name(mode)} + (directed ? ", directed" : ", undirected"));
  const Kronecker kronecker{scale};
  LinkedGraph graph{device, memory_for(mode), kronecker.generate().list(directed),
                    Weights::float32};
  Suite suite{graph, mode, {.break_even = 64}};
  const std::size_t count = kronecker.listed_edges() / 50;
  for (unsigned batch = 0; batch < 4; ++batch) {
    suite.expect_serial_answers(kronecker.edge(batch).from);
    std::vector<Update> updates = kronecker.replace(batch * count, count);
    updates.push_back(updates.back());
    if (batch == 2) updates.push_back({Update::Kind::insert, updates[1].from, graph.vertices(), 2});
    suite.engine.apply(updates, graph.vertices() + (batch == 2 ? 3 : 0));
  }
}

DEVICE_TEST(GraphAlgorithms, MatchSerialOnesAsTheGraphChanges) {
  const unsigned scale = testing_support::at_full_size(device) ? 14 : 9;
  for (const Mode mode : tested_modes) {
    for (const bool directed : {false, true}) check_changing_graph(device, mode, directed, scale);
  }
}

WAVE_TEST(GraphAlgorithms, ShareRowsAmongLanes) {
  Generated made = Kronecker{5}.generate();
  add_hub(made, 400);
  for (const Mode mode : {Mode::phased, Mode::together}) {
    SCOPED_TRACE(name(mode));
    LinkedGraph graph{device, memory_for(mode), made.list(), Weights::float32};
    std::vector<Update> growth;
    for (Vertex to = 400; to < 520; ++to) growth.push_back({Update::Kind::insert, 0, to, 3});
    graph.apply(growth, 520);
    ASSERT_NE(graph.arcs().rows().open(0).rest, 0);
    Suite{graph, mode}.expect_serial_answers(450);
  }
}

DEVICE_TEST(GraphAlgorithms, DivideAHubAmongThreads) {
  Generated made;
  add_hub(made, 20000);
  for (const Mode mode : {Mode::cpu, Mode::phased, Mode::together}) {
    SCOPED_TRACE(name(mode));
    LinkedGraph graph{device, memory_for(mode), made.list(true), Weights::float32};
    Suite{graph, mode}.expect_serial_answers(0);
  }
}

DEVICE_TEST(GraphAlgorithms, TakeAnyWeights) {
  constexpr double choices[] = {0, 0, 0.1, 1e-300, 1, 7, 1e17, 1e300};
  Generated made = square_grid(12);
  std::mt19937 random{3};
  for (std::size_t i = 0; i < made.edges.size(); ++i) made.weights.push_back(choices[random() % 8]);
  LinkedGraph graph{device, memory_for(Mode::phased), made.list(), Weights::float64};
  for (const Mode mode : {Mode::cpu, Mode::copy, Mode::phased}) {
    Suite{graph, mode}.expect_serial_answers(5);
  }
}

DEVICE_TEST(GraphAlgorithms, TakeGraphsWithoutEdges) {
  for (const Mode mode : tested_modes) {
    SCOPED_TRACE(name(mode));
    LinkedGraph graph{device, memory_for(mode), {}, Weights::none};
    Suite suite{graph, mode};
    EXPECT_TRUE(suite.wcc.run().empty());
    EXPECT_TRUE(suite.pagerank.run(1).empty());
    EXPECT_ERROR(tandem::UsageError, "no vertex 0", suite.bfs.run(0));
    suite.engine.apply({}, 3);
    suite.expect_serial_answers(1);
  }
}

DEVICE_TEST(GraphModes, AutoLeavesSmallFrontiersToTheCpu) {
  LinkedGraph roads{device, memory_for(Mode::automatic), square_grid(40).list(), Weights::none};
  Suite on_roads{roads, Mode::automatic, {.break_even = 400}};
  on_roads.bfs.run(0);
  EXPECT_EQ(on_roads.engine.activity().device_slots, 0);
  EXPECT_EQ(roads.heap().statistics().sent, 0);

  // A hub, and then a long tail: the search goes to the device and comes back.
  Generated comet;
  add_hub(comet, 3000);
  for (; comet.vertices < 3200; ++comet.vertices) {
    comet.edges.push_back({comet.vertices - 1, comet.vertices});
    comet.weights.push_back(1);
  }
  LinkedGraph graph{device, memory_for(Mode::automatic), comet.list(), Weights::float32};
  Suite suite{graph, Mode::automatic, {.break_even = 400}};
  suite.bfs.run(0);
  EXPECT_GE(suite.engine.activity().device_slots, 3000);
  EXPECT_GE(suite.engine.activity().cpu_slots, 300);
  suite.expect_serial_answers(0);
}

DEVICE_TEST(GraphModes, AutoStartsWhereTheLastRunDidItsWork) {
  Generated star;
  add_hub(star, 3000);
  ++star.vertices;
  LinkedGraph graph{device, memory_for(Mode::automatic), star.list(), Weights::float32};
  Suite suite{graph, Mode::automatic, {.break_even = 400}};
  const auto cpu_slots_from = [&](Vertex source) {
    const std::uint64_t before = suite.engine.activity().cpu_slots;
    EXPECT_TRUE(std::ranges::equal(suite.bfs.run(source), serial_bfs(graph, source)));
    return suite.engine.activity().cpu_slots - before;
  };
  EXPECT_GT(cpu_slots_from(1), 0);
  EXPECT_EQ(cpu_slots_from(1), 0);
  EXPECT_EQ(cpu_slots_from(3000), 0);  // It has no edges, so the device did nothing.
  EXPECT_GT(cpu_slots_from(1), 0);
}

/// Overlaps each algorithm with a batch that adds vertices and changes every answer. Where the mode
/// overlaps them, the kernels are held back until the batch is in.
void check_overlaps(const tandem::Device& device, Mode mode, bool overlaps) {
  SCOPED_TRACE(name(mode));
  const Kronecker kronecker{testing_support::at_full_size(device) ? 14U : 8U};
  LinkedGraph graph{device, memory_for(mode), kronecker.generate().list(true), Weights::float32};
  std::future<void> changed;
  const auto hold_kernels = [&](Stage stage) {
    if (stage != Stage::compute || !changed.valid()) return;
    EXPECT_EQ(std::exchange(changed, {}).wait_for(std::chrono::seconds{30}),
              std::future_status::ready);
  };
  Suite suite{graph, mode, {.break_even = 1, .on_stage = hold_kernels}};
  suite.wcc.run();

  const Vertex source = kronecker.edge(0).from;
  const std::size_t count = kronecker.listed_edges() / 8;
  const auto beside_batch = [&](const auto& run, const auto& serial, const auto& same) {
    const auto expected = serial();
    const Vertex added = graph.vertices();
    std::vector<Update> batch = kronecker.replace(graph.version() * count, count);
    batch.push_back({Update::Kind::insert, source, added});
    std::promise<void> applied;
    if (overlaps) changed = applied.get_future();
    suite.engine.overlap([&] { EXPECT_TRUE(same(run(), expected)); },
                         [&] {
                           suite.engine.apply(batch, added + added / 8);
                           applied.set_value();
                         });
    EXPECT_TRUE(graph.arcs().find(source, added));
  };
  const auto equal = std::ranges::equal;
  beside_batch([&] { return suite.wcc.run(); }, [&] { return serial_wcc(graph); }, equal);
  beside_batch([&] { return suite.pagerank.run(2); }, [&] { return serial_pagerank(graph, 2); },
               same_ranks);
  beside_batch([&] { return suite.bfs.run(source); }, [&] { return serial_bfs(graph, source); },
               equal);
  // That search may have wanted the CPU, and then `auto` takes turns.
  if (mode == Mode::automatic) suite.wcc.run();
  beside_batch([&] { return suite.sssp.run(source); }, [&] { return serial_sssp(graph, source); },
               equal);
  suite.expect_serial_answers(source);
}

DEVICE_TEST(GraphOverlap, AnAlgorithmSeesNoneOfTheNextBatch) {
  const bool has_helper = std::thread::hardware_concurrency() > 1;
  const bool has_mirror =
      tandem::Heap{device, memory_for(Mode::phased)}.placement() == tandem::Placement::mirror;
  for (const Mode mode : tested_modes) {
    const bool overlaps =
        mode == Mode::snapshot || mode == Mode::copy || (mode == Mode::automatic && has_mirror);
    check_overlaps(device, mode, overlaps && has_helper);
  }
}

DEVICE_TEST(GraphOverlap, PassesOnFailuresAndGoesOn) {
  LinkedGraph graph{device, memory_for(Mode::snapshot), square_grid(4).list(), Weights::none};
  Suite suite{graph, Mode::snapshot};
  const auto search = [&] { suite.bfs.run(0); };
  const auto search_twice = [&] {
    search();
    search();
  };
  const std::vector<Update> bad{{Update::Kind::insert, 0, 99}};
  EXPECT_ERROR(tandem::UsageError, "16 vertices",
               suite.engine.overlap(search, [&] { suite.engine.apply(bad, 16); }));
  EXPECT_ERROR(tandem::UsageError, "one algorithm", suite.engine.overlap(search_twice, [] {}));
  suite.expect_serial_answers(0);
}

DEVICE_TEST(GraphModes, TogetherUsesBothSides) {
  LinkedGraph graph{device, memory_for(Mode::together), Kronecker{10}.generate().list(),
                    Weights::none};
  Suite suite{graph, Mode::together};
  suite.pagerank.run(1);
  const Activity& activity = suite.engine.activity();
  EXPECT_GT(activity.cpu_slots, 0);
  EXPECT_GT(activity.device_slots, 0);
  EXPECT_EQ(activity.cpu_slots + activity.device_slots, 2 * graph.arcs().slots());
}

DEVICE_TEST(GraphModes, ASmallBatchSendsLittle) {
  const Kronecker kronecker{11};
  for (const Mode mode : {Mode::phased, Mode::snapshot, Mode::resident}) {
    SCOPED_TRACE(name(mode));
    LinkedGraph graph{device, memory_for(mode), kronecker.generate().list(), Weights::float32};
    Suite suite{graph, mode};
    const auto moved = [&] {
      return graph.heap().statistics().sent + suite.engine.activity().bytes_copied;
    };
    std::size_t before = 0;
    for (unsigned batch = 0; batch < 2; ++batch) {
      before = moved();
      suite.engine.apply(kronecker.replace(batch * 20, 20), graph.vertices());
      const Vertex source = kronecker.edge(99).from;
      EXPECT_TRUE(std::ranges::equal(suite.sssp.run(source), serial_sssp(graph, source)));
    }
    EXPECT_LT(moved() - before, graph.csr_bytes() / 4);
  }
}

WAVE_TEST(GraphModes, AResidentHubIsPatchedAtAnyFullness) {
  Generated made;
  add_hub(made, 200);
  LinkedGraph graph{device, memory_for(Mode::resident), made.list(), Weights::float32};
  unsigned rebuilds = 0;
  Suite suite{graph, Mode::resident, {.on_stage = [&](Stage stage) {
                rebuilds += stage == Stage::serialize ? 1 : 0;
              }}};
  std::mt19937 random{7};
  for (Vertex batch = 0; batch < 6; ++batch) {
    // The hub gains 5 arcs in each batch, until its row is all but full. Some get lighter.
    std::vector<Update> updates;
    for (Vertex n = 0; n < 25; ++n) {
      const Vertex to = 200 + 25 * batch + n;
      updates.insert(updates.end(), 2, {Update::Kind::insert, 0, to, double(1 + random() % 9)});
      if (n < 20) updates.push_back({Update::Kind::erase, 0, 1 + 20 * batch + n});
      if (batch != 0 && n < 20) updates.push_back({Update::Kind::insert, 0, to - 25, 0.5});
    }
    suite.engine.apply(updates, 400);
    EXPECT_TRUE(std::ranges::equal(suite.sssp.run(0), serial_sssp(graph, 0)));
    EXPECT_TRUE(same_ranks(suite.pagerank.run(1), serial_pagerank(graph, 1)));
  }
  EXPECT_EQ(rebuilds, 1U);
}

DEVICE_TEST(GraphModes, ALargeCopyLeavesInParts) {
  constexpr Vertex vertices = 1'100'000;  // With their spare slots, more than one part.
  LinkedGraph graph{device, memory_for(Mode::resident), square_grid(4).list(), Weights::none};
  Engine engine{graph, Mode::resident};
  engine.apply(std::vector<Update>{{Update::Kind::insert, 3, vertices - 2}}, vertices);
  EXPECT_TRUE(std::ranges::equal(Bfs{engine}.run(vertices - 2), serial_bfs(graph, vertices - 2)));
}

DEVICE_TEST(GraphModes, AGraphOverBudgetRunsInPlace) {
  tandem::MemoryOptions memory = memory_for(Mode::phased);
  memory.device_budget = 4096;
  LinkedGraph graph{device, memory, Kronecker{9}.generate().list(), Weights::float32};
  Suite{graph, Mode::phased}.expect_serial_answers(Kronecker{9}.edge(0).from);
  EXPECT_EQ(graph.heap().statistics().mirror, 0);
  EXPECT_EQ(graph.heap().statistics().sent, 0);
}

}  // namespace
}  // namespace graph
