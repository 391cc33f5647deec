add_library(tandem_chase STATIC chooser.cpp grouping.cpp in_parallel.cpp insertion.cpp lists.cpp
  tree.cpp words.cpp)
tandem_kernel_sources(tandem_chase aliases.cpp copied.cpp joint_insertion.cpp key_feed.cpp
  shared.cpp word_search.cpp)
target_link_libraries(tandem_chase PUBLIC tandem_support)

add_executable(tandem-chase main.cpp)
target_link_libraries(tandem-chase PRIVATE tandem_chase tandem_program tandem_text)
