tandem_test(containers SHARDS 4
  SOURCES
    linearizability.cpp
    map_cost_test.cpp
  KERNELS
    bulk_forms_test.cpp
    churn_test.cpp
    combine_test.cpp
    erased_keys_test.cpp
    default_heap_test.cpp fifo_test.cpp
    heap_view_test.cpp
    history_test.cpp
    key_parts_test.cpp
    key_types_test.cpp
    map_test.cpp
    ordered_map_test.cpp
    random_stop_test.cpp
    stop_test.cpp
)
