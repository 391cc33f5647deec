// As library_fragments.cpp, for the fragments that show the examples' own classes.

#include <span>

#include "graph/algorithms/sssp.hpp"
#include "graph/engine/engine.hpp"
#include "pointer_chase/copied.hpp"
#include "pointer_chase/shared.hpp"

namespace manual {

void changing_graph(const tandem::Device& device, const graph::EdgeList& edge_list,
                    std::span<const graph::io::UpdateBatch> batches, graph::Vertex source,
                    void (*use)(std::span<const double>)) {
#include "graph-1.inc"
}

void shared_tree(chase::Tree& tree, const chase::Entries& amounts) {
#include "pointer-chase-1.inc"
}

void copied_tree(chase::TreeCopy& copy, const chase::Entries& amounts) {
#include "pointer-chase-2.inc"
}

}  // namespace manual
