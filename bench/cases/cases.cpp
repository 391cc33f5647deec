#include "cases/cases.hpp"

#include "cases/chase/chase_cases.hpp"
#include "cases/containers/container_cases.hpp"

namespace tandem::bench {

void add_cases(Registry& registry, const Context& context) {
  add_tree_cases(registry, context);
  add_stream_cases(registry, context);
  add_insert_cases(registry, context);
  add_list_cases(registry, context);
  add_standard_map_cases(registry, context);
  add_new_cases(registry, context);
  add_lease_cases(registry, context);
  add_heap_cases(registry, context);
  add_scene_cases(registry, context);
  add_section_cases(registry, context);
  add_index_cases(registry, context);
  add_sync_cases(registry, context);
  add_fetch_cases(registry, context);
  add_graph_cases(registry, context);
  add_container_cases(registry, context);
  add_sweep_cases(registry, context);
  add_tiles_cases(registry, context);
}

}  // namespace tandem::bench
