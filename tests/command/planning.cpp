// The subcommands that say where a program should run.
#include <nlohmann/json.hpp>

#include "command/shell.hpp"

using test::contains;
using test::Shell;

TEST_CASE_FIXTURE(Shell, "tune writes a plan and a plot, and run follows the plan") {
  const test::Variable cache("XDG_CACHE_HOME", path());
  const Outcome tuned =
      run("tune g.dot --backend serial --backend interpreter --largest 1000 --in x=x.csv -o "
          "plan.json --svg plan.svg");
  CHECK(tuned.status == 0);
  CHECK(contains(tuned.errors, "100% done"));
  CHECK(contains(tuned.out, "and up"));
  CHECK(cg::Plan::load(at("plan.json")).at(1000).backend == "serial");
  CHECK(read("plan.svg").starts_with("<svg"));
  CHECK(read("x.csv") == "1,2\n3,0.5\n");

  const std::string call = "run g.dot --in x=x.csv --param k=2 --report";
  CHECK(contains(run(call).errors, "by the plan that tuning kept"));
  cg::Plan().add(1, 2, "interpreter").save(at("plan.json"));
  const Outcome planned = run(call + " --plan plan.json");
  CHECK(planned.out == "c\n0\n5.5\n");
  CHECK(contains(planned.errors, "interpreter, by the plan\n"));

  output_of("cache clear");
  CHECK(contains(output_of("cache clear --all"), "removed 1 file"));
  CHECK(contains(run(call).errors, "by the cost model"));
}

TEST_CASE_FIXTURE(Shell, "calibrate keeps a profile, which advise then goes by") {
  const test::Variable cache("XDG_CACHE_HOME", path());
  CHECK(contains(output_of("advise g.dot"), "has not been calibrated"));
  CHECK(contains(output_of("calibrate --backend openmp -o machine.json"), "in a large copy"));
  const nlohmann::json advice = nlohmann::json::parse(output_of("advise g.dot --json"));
  CHECK(advice["calibrated"] == true);
  CHECK(advice == nlohmann::json::parse(output_of("advise g.dot --json --profile machine.json")));
  const nlohmann::json& cpu = advice["whole"]["devices"][1];
  CHECK((cpu["energy"] == "measured") == cg::measure_energy("openmp", [] {}).has_value());
}

TEST_CASE_FIXTURE(Shell, "advise says what an H100 would give, with none here") {
  const nlohmann::json advice = nlohmann::json::parse(
      output_of("advise g.dot --count 1000000 --profile h100 --json --html advice.html"));
  CHECK(advice["kernels"][0]["operations"] == 2e6);
  const nlohmann::json& devices = advice["whole"]["devices"];
  CHECK(devices[1]["energy"] == "not measured");
  CHECK(devices[1]["resident"]["joules"].is_null());
  CHECK(devices[2]["backend"] == "cuda");
  CHECK(devices[2]["resident"]["joules"] > 0);
  CHECK(contains(read("advice.html"), "Roofline"));
}

TEST_CASE_FIXTURE(Shell, "a wrong call to plan is refused before any work") {
  const std::string graph = read("g.dot");
  check_fails("tune g.dot -o nowhere/plan.json", 1, "there is no directory");
  check_fails("tune g.dot --svg ./g.dot", 2, "would be lost");
  check_fails("advise g.dot --html g.dot", 2, "would be lost");
  check_fails("tune g.dot --smallest 9 --largest 3", 2, "less than --smallest");
  check_fails("tune g.dot --seconds 0", 2, "--seconds");
  check_fails("advise g.dot --count 0", 2, "at least 1");
  check_fails("advise g.dot --profile a100", 2, "no profile called 'a100'");
  check_fails("advise g.dot --profile x.csv", 1, "it is not JSON");
  check_fails("calibrate --backend cuda:77", 1, "'cuda:77' is not available");
  check_fails("run g.dot --in x=x.csv --param k=2 --plan none.json", 1, "cannot load the plan");
  CHECK(read("g.dot") == graph);
}
