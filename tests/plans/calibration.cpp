// Fitting coefficients, reading meters, and profiles as files.
#include "calibration/device_calibration.hpp"
#include "calibration/regression.hpp"
#include "plans/common.hpp"
#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace ir = cg::detail;
using test::check_error;

TEST_CASE("regression finds the coefficients, and none is negative") {
  const std::vector<double> exact = ir::fit_nonnegative(
      std::vector<ir::Observation>{{{1, 1, 0}, 5}, {{1, 2, 0}, 8}, {{4, 1, 0}, 11, 100}});
  test::check_close(exact, {2, 3, 0}, 1e-9);
  const std::vector<double> bounded =
      ir::fit_nonnegative(std::vector<ir::Observation>{{{1, 0}, 4}, {{1, 1}, 2}});
  test::check_close(bounded, {3, 0}, 1e-9);
}

TEST_CASE_FIXTURE(test::Folder, "RAPL's packages and memory are summed, across a wrap") {
  CHECK(!ir::find_rapl_meter(path()));
  const auto set = [&](const std::string& zone, const std::string& name, int microjoules) {
    std::filesystem::create_directory(at(zone));
    write(zone + "/name", name + '\n');
    write(zone + "/max_energy_range_uj", "10000000\n");
    write(zone + "/energy_uj", std::to_string(microjoules) + '\n');
  };
  const auto set_all = [&](int microjoules) {
    for (const auto& [zone, name] : {std::pair("intel-rapl:0", "package-0"),
                                     {"intel-rapl:0:0", "core"},
                                     {"intel-rapl:0:1", "dram"},
                                     {"intel-rapl:1", "psys"},
                                     {"intel-rapl-mmio:0", "package-0"}})
      set(zone, name, microjoules);
  };
  set_all(9'000'000);
  const ir::Meter meter = ir::find_rapl_meter(path());
  set_all(2'000'000);
  CHECK(meter() == 6);

  std::filesystem::remove(at("intel-rapl:0/energy_uj"));
  CHECK(meter() == std::nullopt);
  CHECK(!ir::measure_consumption(meter, 0, [] {}));
  CHECK(!ir::find_rapl_meter(path()));
}

TEST_CASE_FIXTURE(test::Folder, "every coefficient is fitted, and energy follows the meter" *
                                    doctest::test_suite("calibration")) {
  ir::BenchmarkArrays arrays;
  ir::Rig rig(ir::open_backend("openmp"), arrays);
  const std::vector<std::function<void()>> steps = rig.compilations();
  ir::run_on_threads(ir::available_threads(), steps.size(), [&](std::size_t at) { steps[at](); });
  const ir::Stopwatch clock;
  const ir::DeviceProfile cpu =
      calibrate_device(rig, [&] { return 50 * clock.seconds(); }, [](std::string_view, double) {});

  CHECK(cpu.operations.size() == 4);
  const ir::Mix& costs = cpu.operations.back().costs;
  CHECK(costs[ir::Work::arithmetic32] > 0);
  CHECK(costs[ir::Work::division64] > costs[ir::Work::arithmetic32]);
  CHECK(costs[ir::Work::special64] > costs[ir::Work::arithmetic64]);
  CHECK(cpu.traffic.read.at(1e9) > 0);
  CHECK(cpu.energy.value_or(ir::EnergyProfile()).base_watts == doctest::Approx(50).epsilon(0.3));

  cg::Profile({{cpu}}).save(at("first.json"));
  cg::Profile::load(at("first.json")).save(at("second.json"));
  CHECK(read("first.json") == read("second.json"));
}

TEST_CASE_FIXTURE(test::OwnCache, "a GPU is calibrated with its transfers and its meter" *
                                      doctest::test_suite("gpus")) {
  const cg::Profile profile = cg::calibrate({.backends = {test::backend()}});
  CHECK(cg::Profile::of_this_machine().backends() ==
        std::vector<std::string>{"openmp", test::backend()});
  const ir::DeviceProfile& gpu = profile.data().devices.back();
  CHECK(gpu.upload.at(1e8) > gpu.traffic.read.at(1e8));
  CHECK(gpu.mapped_byte > 0);
  CHECK(gpu.energy.has_value() == cg::measure_energy(test::backend(), [] {}).has_value());
}

TEST_CASE_FIXTURE(test::Folder,
                  "a profile of version 1 stays readable, and a damaged one is refused") {
  const cg::Profile stored = cg::Profile::load(STORED_FILES "/version_1_profile.json");
  CHECK(stored.backends() == std::vector<std::string>{"openmp", "cuda"});
  CHECK(test::contains(test::printed(stored), "energy      not measured"));
  CHECK(test::contains(test::printed(cg::Profile::shipped("h100")), "cuda (NVIDIA H100"));
  check_error([] { return cg::Profile::shipped("h1"); }, {"no profile called 'h1'", "h100"});

  CHECK(!test::contains(test::printed(stored), "warning"));
  ir::ProfileData disturbed = stored.data();
  disturbed.devices.front().start.points.back()[1] = 8e-3;
  CHECK(test::contains(test::printed(cg::Profile(disturbed)), "they took 8 ms to start"));

  stored.save(at("whole.json"));
  const auto check_edit = [&](const std::string& from, const std::string& to,
                              const std::string& fault) {
    std::string text = read("whole.json");
    write("edited.json", text.replace(text.find(from), from.size(), to));
    check_error([&] { return cg::Profile::load(at("edited.json")); }, {"edited.json", fault});
  };
  check_edit("\"call\": ", "\"call\": -", "devices[0].call must be a number from 0");
  check_edit("\"launch\"", "\"lunch\"", "devices[0] has no 'launch'");
  check_edit("\"vector_bytes\": 64", "\"vector_bytes\": 3", "must be 16, 32 or 64");
  check_edit("\"intensity\": 2,", "\"intensity\": 200,",
             "devices[0].operations must have at least one entry, and rise");
  check_edit("\"multiprocessors\": 132", "\"multiprocessors\": 0",
             "devices[1].multiprocessors is '0'");
  check_edit("\"openmp\"", "\"cuda\"", "devices[0] must be for openmp");
}
