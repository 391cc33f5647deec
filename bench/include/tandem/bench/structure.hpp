#pragma once

#include <cstddef>
#include <memory>

#include <tandem/bench/detail/subject_of.hpp>
#include <tandem/bench/registry.hpp>
#include <tandem/bench/workload.hpp>

namespace tandem::bench {

/// Adds a case and a sweep that run `workload` on your own structure in every mode that applies,
/// and check each answer against the CPU's. Call it from a file of `tandem_kernel_sources`.
///
///     class Structure {
///      public:
///       Structure(Heap& heap, std::size_t nodes, const Arguments&...);  // Builds it in `heap`.
///       void change(std::size_t count, Random& random);  // Timed. Keeps it of about that size.
///       Query draw(Random& random);                      // Not timed.
///       Root root() const;                               // Where queries start.
///       TANDEM_KERNEL static Answer query(View view, Root root, Query query);
///
///       // Optional, the mode `copy`: answers the queries on a copy that it makes and sends.
///       void copy(const Array<Query>& queries, Array<Answer>& answers, Stopwatch& watch);
///     };
///
/// `Root`, `Query` and `Answer` are trivially copyable, and answers are compared with `==`. A query
/// is drawn before the change, so it must not point to what that may free. If `query` has no `View`
/// parameter it follows bare pointers, which leaves out `phased` and `snapshot`.
///
/// Each mode builds a structure of its own. Throws `UsageError` for a workload without nodes or
/// queries, or whose `changed` is not from 0 to 1.
///
/// - `query` only reads, and only within the heap, so a `change` that uses `new` needs its own
///   `AllocateIn`. Run once with the workload's `check` set, on a card or with `--device
///   host:discrete`.
/// - A GPU rounds differently, so give a floating-point answer an `operator==` with a tolerance.
/// - The mode `cpu` uses all cores, but does not interleave searches.
/// - All of `copy` is timed, and the verdict is only as fair as that is quick: reuse the buffers,
///   flatten in parallel, and send one part while flattening the next.
/// - `--sweep` tries 1/256, 1/16 and all of `nodes`, and batches from 1/4096 of `batch`, with 0,
///   0.1% and 10% changed. Its modes run one after another.
template <class Structure, class... Arguments>
void add_structure(Registry& registry, const Context& context, const Workload& workload,
                   const Arguments&... arguments) {
  using Subject = detail::SubjectOf<Structure>;
  const auto build = [arguments...](Heap& heap, std::size_t nodes) {
    return std::make_unique<Subject>(heap, nodes, arguments...);
  };
  detail::add_subject(registry, context, workload, {build, Subject::takes_view, Subject::copies});
}

}  // namespace tandem::bench
