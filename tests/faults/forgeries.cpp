// Programs in files that no lowering wrote.
#include <codegraph/ir/family_data.hpp>

#include "files/folder.hpp"
#include "fuzz/parsers/parsers.hpp"

namespace {

using namespace cg::detail;

constexpr const char* hostile = "*/ \"\\\n#error forged\n)cl\" {} %s ?\?/";

cg::Graph shuffling(int n, int step) {
  const auto body = [=](auto x, auto y) {
    for (int at = 0; x[0] > 0 && at < n; ++at) y[at] = 2 * x[step == 1 ? at : at * at * step % n];
  };
  const std::vector<double> ones(n, 1);
  return cg::trace(body, cg::in("x", ones), cg::out("y", ones));
}

struct Forgery : test::Folder {
  template <class Form, class Edit>
  Form forge(const Form& form, Edit edit) const {
    auto data = form.data();
    edit(data);
    cg::save(Form(std::move(data)), at("forged.cgraph"));
    return cg::load<Form>(at("forged.cgraph"));
  }
};

void spoil_texts(ProgramData& program) {
  for (cg::Argument& argument : program.arguments) argument.name = hostile;
  for (Buffer& buffer : program.buffers) buffer.name = hostile;
  for (GuardSite& site : program.sites) site = {.location = hostile};
}

Store& first_store(ProgramData& program) {
  for (Kernel& kernel : program.kernels()) {
    for (Statement& statement : kernel.body) {
      if (auto* store = std::get_if<Store>(&statement.kind)) return *store;
    }
  }
  throw std::logic_error("it has no store");
}

}  // namespace

TEST_CASE_FIXTURE(Forgery, "a program's texts are never code") {
  const cg::Family family =
      cg::generalize([](int n) { return shuffling(n, 1); }, {.confirming_operations = 10'000});
  const cg::Family forged = forge(family, [](FamilyData& data) {
    spoil_texts(data.program);
    data.rules[0].name = hostile;
  });
  const std::vector<double> x(50, 3);
  for (const cg::Function& f :
       {test::compile(forge(cg::lower(shuffling(50, 3)), spoil_texts), {test::backend()}),
        test::compile(forged, {test::backend()}).at(50)}) {
    std::vector<double> y(50);
    f(x, y);
    CHECK(y == std::vector<double>(50, 6));
    CHECK_FALSE(test::contains(f.source(), "#error"));
  }
}

TEST_CASE_FIXTURE(Forgery, "an index that leaves its buffer is refused, however it is made" *
                               doctest::test_suite("anywhere")) {
  const cg::Program program = cg::lower(shuffling(50, 3));
  const auto check_refused = [&](auto edit, const std::string& cause) {
    test::check_error([&] { forge(program, edit); }, {"malformed", cause});
  };
  const std::string outside = "an index outside its buffer";
  check_refused([](ProgramData& data) { first_store(data).to.index.offset += 1; }, outside);
  check_refused([](ProgramData& data) { first_store(data).to.index.offset -= 1; }, outside);
  check_refused(
      [](ProgramData& data) {
        first_store(data).to.index.terms[0].stride = std::int64_t{1} << 62U;
      },
      "64 bits");
  check_refused([](ProgramData& data) { first_store(data).to.buffer = BufferId(); },
                "a store to an input");
  check_refused([](ProgramData& data) { data.arguments[1].size = 49; },
                "differ from their buffers");
  check_refused(
      [](ProgramData& data) {
        // If the compiler has copied the branch, there is also a table of its sites.
        Buffer& table = *std::ranges::find_if(data.buffers, [](const Buffer& one) {
          return one.storage == Storage::table && one.type == cg::Type::int32;
        });
        table.contents = std::make_shared<std::vector<std::byte>>(table.bytes(1), std::byte{50});
      },
      outside);
}

TEST_CASE("the parsers' kept files are accepted or refused, as their names say" *
          doctest::test_suite("anywhere")) {
  for (const fuzz::Parser& parser : fuzz::parsers()) {
    std::size_t accepted = 0;
    for (const std::filesystem::path& path :
         std::filesystem::directory_iterator(KEPT_FILES "/" + std::string(parser.name))) {
      CAPTURE(path);
      const bool is_accepted = parser.accepts(read_file(path).value_or(""));
      CHECK(is_accepted != path.filename().string().starts_with("refused"));
      accepted += is_accepted ? 1 : 0;
    }
    CHECK(accepted > 0);
  }
}
