#include <cstdio>
#include <memory>

#include <tandem/device.hpp>

#include "cases/cases.hpp"
#include "commands/commands.hpp"
#include "harness/ceilings.hpp"
#include "harness/machine.hpp"
#include "harness/runner.hpp"
#include "report/outputs.hpp"
#include "report/table.hpp"
#include "support/input_error.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace bench {
namespace {

struct BenchArguments {
  std::vector<std::string> prefixes;
  std::string size;
  bool sweep = false;
  OutputNames outputs;
};

void show(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

/// Runs the suites, printing each case as it ends and saving the files after every row.
void run_and_record(const std::vector<Suite>& suites, RunOptions options, const Outputs& outputs,
                    Results& results) {
  std::vector<const Case*> plan;
  for (const Suite& suite : suites) {
    for (const Entry& entry : suite.entries) plan.push_back(&entry.of);
  }
  support::Progress progress{plan.size()};
  options.on_start = [&](const Entry& entry) {
    progress.update(results.rows.size(), entry.of.name + ' ' + entry.mode);
  };
  options.on_row = [&](const Row& row) {
    results.rows.push_back(row);
    const std::size_t done = results.rows.size();
    results.complete = done == plan.size();
    if (!row.of.sweep && (results.complete || plan[done]->name != row.of.name)) {
      progress.clear();
      show(case_table(compare_cases(results.rows).back()));
    }
    if (!results.complete) outputs.checkpoint({&results, 1});
  };
  try {
    run_cases(suites, options);
  } catch (const tandem::Cancelled&) {
    if (!support::interrupted()) throw;
  }
}

int run_bench(support::Program& program, const BenchArguments& arguments) {
  const Outputs outputs{arguments.outputs, {}};
  tandem::Device& device = program.device();
  const tandem::Capabilities& capabilities = device.capabilities();
  const bool full = arguments.size.empty() ? capabilities.is_gpu : arguments.size == "full";

  Results results{.commit = std::string{built_commit()},
                  .size = full ? "full" : "small",
                  .device = {capabilities.name, capabilities.backend, capabilities.is_gpu},
                  .machine = describe_machine(capabilities.host_memory),
                  .ceilings = find_ceilings(device),
                  .complete = false};
  const Context context{device, full ? Size::full : Size::small, results.ceilings};
  Registry registry;
  add_cases(registry, context);
  const std::vector<Suite> suites = select_cases(registry, arguments.prefixes, arguments.sweep);
  if (suites.empty()) throw support::InputError{"this build has no such cases"};

  RunOptions options;
  options.effort.cancelled = support::interrupted;
  // A sweep has hundreds of rows, and a small run should take seconds.
  if (!full || arguments.sweep) options.effort.wall_seconds = 0.05;
  options.managed_refusal = program.managed_refusal();

  show(table_heading(results));
  run_and_record(suites, options, outputs, results);
  show(table_ending(results));
  if (!results.rows.empty()) outputs.write({&results, 1});
  for (const Row& row : results.rows) {
    if (row.wrong()) return 1;
  }
  return results.complete ? 0 : 1;
}

}  // namespace

void add_bench_command(support::Program& program) {
  const auto arguments = std::make_shared<BenchArguments>();
  auto command = program.command("bench", "Measure sharing against copying on this machine");
  command.texts("PREFIX", arguments->prefixes, "Run only the cases whose names start so");
  command.text("--size", arguments->size, "By default full on a GPU, and small on the host")
      .one_of({"small", "full"});
  command.flag("--sweep", arguments->sweep,
               "Vary structure size, batch size and fraction changed, beside any PREFIX");
  command.text("--json", arguments->outputs.json, "Write a results file").value_name("FILE");
  command.text("--html", arguments->outputs.html, "Write the report as a page").value_name("FILE");
  command.text("--csv", arguments->outputs.csv, "Write every row as CSV").value_name("FILE");
  command.action([&program, arguments] { return run_bench(program, *arguments); });
}

}  // namespace bench
