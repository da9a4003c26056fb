// A plan as data: its entries, its text and its file.
#include "plans/common.hpp"

using test::check_error;
using test::unbounded;

namespace {

cg::Plan full_plan() {
  return cg::Plan()
      .add(3'200'001, unbounded, "cuda:1", {.block = 128, .grid = 264})
      .add(1, 3500, "serial")
      .add(3501, 3'200'000, "openmp", {.threads = 8, .chunk = 512})
      .add_on_device(1, unbounded, "opencl", {.tiles = {cg::Tiling::always, 64, 32, 8, 4, 2, 3}});
}

cg::Plan with_entries(const std::string& entries) {
  return cg::Plan::from_json(R"({"format": "codegraph plan", "version": 1, "entries": [)" +
                             entries + "]}");
}

}  // namespace

TEST_CASE("a plan finds the entry of each size, whatever order they came in") {
  const cg::Plan plan = full_plan();
  CHECK(plan.at(1).backend == "serial");
  CHECK(plan.at(3500).backend == "serial");
  CHECK(plan.at(3501).launch.threads == 8);
  CHECK(plan.at(3'200'000).backend == "openmp");
  CHECK(plan.at(unbounded).backend == "cuda:1");
  CHECK(plan.at(7, cg::Data::on_device).backend == "opencl");
  CHECK(test::always("serial").at(7, cg::Data::on_device).backend == "serial");
  CHECK(test::contains(test::printed(plan), "3501 to 3200000  openmp, 8 threads, chunks of 512\n"));
  CHECK(test::contains(test::printed(plan),
                       "3200001 and up   cuda:1, blocks of 128, a grid of 264\n"));
}

TEST_CASE("an entry that cannot be is refused, and the plan is as it was") {
  cg::Plan plan = cg::Plan().add(100, 200, "serial");
  const cg::Plan before = plan;
  for (const auto& range :
       std::vector<std::array<std::size_t, 2>>{{1, 100}, {200, 300}, {150, 160}, {1, unbounded}})
    check_error([&] { plan.add(range[0], range[1], "serial"); },
                {"overlaps the entry for 100 to 200"});
  check_error([&] { plan.add(9, 3, "serial"); }, {"9 to 3", "first size is greater"});
  check_error([&] { plan.add(1, 9, "gpu"); }, {"1 to 9", "there is no back end 'gpu'"});
  check_error([&] { plan.add(1, 9, "openmp", {.threads = -1}); }, {"threads is -1"});
  check_error([&] { plan.add(1, 9, "serial", {.threads = 4}); },
              {"threads is for openmp, and not for serial"});
  check_error([&] { plan.add(1, 9, "openmp", {.block = 64}); }, {"block is for cuda and opencl"});
  check_error([&] { plan.add(1, 9, "cuda", {.chunk = 64}); }, {"chunk is for openmp"});
  check_error([&] { plan.add(1, 9, "cuda", {.block = 2048}); }, {"from 0 to 1024"});
  check_error([&] { plan.add(1, 9, "cuda", {.block = 100}); }, {"multiple of 32"});
  check_error([&] { plan.add(1, 9, "cuda", {.tiles = {.rows = -2}}); }, {"tiles.rows is -2"});
  CHECK(plan == before);
}

TEST_CASE("a gap is named") {
  check_error([] { cg::Plan().add(1, 9, "serial").add(20, 30, "serial").check(); },
              {"gap", "10 to 19"});
  check_error([] { cg::Plan().add(2, 9, "serial").check(); }, {"no entry is for 1"});
  check_error([] { test::always("serial").add_on_device(5, 9, "cuda").check(); },
              {"1 to 4 on a device"});
  CHECK_NOTHROW(cg::Plan().add(0, 9, "serial").check());
}

TEST_CASE_FIXTURE(test::Folder,
                  "a plan comes back whole from a file, and version 1 stays readable") {
  full_plan().save(at("plan.json"));
  CHECK(cg::Plan::load(at("plan.json")) == full_plan());
  CHECK(cg::Plan::load(STORED_FILES "/version_1_plan.json") == full_plan());

  check_error([&] { cg::Plan().add(2, 9, "serial").save(at("plan.json")); }, {"plan.json", "gap"});
  CHECK(cg::Plan::load(at("plan.json")) == full_plan());
  check_error([&] { return cg::Plan::load(at("none.json")); }, {"none.json", "No such file"});
}

TEST_CASE_FIXTURE(test::Folder,
                  "an edited plan may have comments, exponents and a byte-order mark") {
  write("plan.json",
        "\xef\xbb\xbf"
        R"({"version": 1, "format": "codegraph plan", // by hand
      "entries": [{"backend": "serial", "first": 1, "last": 1e6}]})");
  CHECK(cg::Plan::load(at("plan.json")) == cg::Plan().add(1, 1'000'000, "serial"));
}

TEST_CASE("a slip in an edited plan is named") {
  const auto check_entry = [](const std::string& fields, std::initializer_list<std::string> parts) {
    check_error(
        [&] { return with_entries(R"({"first": 1, "backend": "openmp", )" + fields + "}"); },
        parts);
  };
  check_entry(R"("last": 9, "thread": 2)",
              {"entries[0] has 'thread', which is none of", "threads"});
  check_entry(R"("last": 9, "threads": 2.5)", {"entries[0].threads is '2.5'", "whole number"});
  check_entry(R"("last": 9, "threads": 4294967298)", {"entries[0].threads"});
  check_entry(R"("last": -9)", {"entries[0].last is '-9'"});
  check_entry(R"("last": "all")", {"entries[0].last must be a number, or \"unbounded\""});
  check_entry(R"("last": 9, "last": 10)", {"'last' twice"});
  check_entry(R"("last": 9, "tiles": {"tiling": "yes"})", {"entries[0].tiles.tiling must be"});
  check_entry(R"("threads": 2)", {"entries[0] has no 'last'"});
  check_entry(R"("last": 9,)", {"not JSON", "line 1"});
  check_error([] { return with_entries(""); }, {"no entries"});
  check_error([] { return with_entries(std::string(100'000, '[')); }, {"nested"});
  check_error([] { return cg::Plan::from_json("[]"); }, {"must be an object"});
  check_error([] { return cg::Plan::from_json(R"({"format": "codegraph plan", "version": 2})"); },
              {"later codegraph"});
  check_error([] { return cg::Plan::load(STORED_FILES "/version_1_profile.json"); },
              {"is a 'codegraph profile', and not a 'codegraph plan'"});
}
