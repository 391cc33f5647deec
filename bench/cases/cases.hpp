#pragma once

#include <tandem/bench/registry.hpp>

namespace tandem::bench {

/// Registers every case, in the order in which they run. This builds no fixture.
void add_cases(Registry& registry, const Context& context);

void add_lease_cases(Registry& registry, const Context& context);
void add_heap_cases(Registry& registry, const Context& context);
void add_standard_map_cases(Registry& registry, const Context& context);
void add_new_cases(Registry& registry, const Context& context);
void add_scene_cases(Registry& registry, const Context& context);
void add_section_cases(Registry& registry, const Context& context);
void add_index_cases(Registry& registry, const Context& context);
void add_sync_cases(Registry& registry, const Context& context);
void add_tiles_cases(Registry& registry, const Context& context);
void add_graph_cases(Registry& registry, const Context& context);

}  // namespace tandem::bench
