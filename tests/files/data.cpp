// .npy and CSV.
#include <fmt/format.h>

#include <sstream>

#include "files/folder.hpp"

namespace {

using namespace std::string_literals;

struct Data : test::Folder {
  cg::DynamicArray load(const std::string& contents, char decimal = 0) {
    return cg::load_array(write("x.CSV", contents), argument,
                          {decimal, [&](const std::string& note) { notes += note; }});
  }

  /// What a file has, as clean CSV.
  std::string cleaned(const std::string& contents, char decimal = 0) {
    const cg::DynamicArray array = load(contents, decimal);
    std::ostringstream text;
    cg::print_csv(text, std::array{std::cref(array)});
    return text.str();
  }

  void check_refused(const std::string& contents, const std::string& cause) {
    test::check_error([&] { load(contents); }, {"cannot read '" + at("x.CSV").string(), cause});
  }

  cg::Argument argument{"x", cg::Role::in, cg::Type::float64, 2};
  std::string notes;
};

template <class T>
std::string npy(const std::string& type, const std::string& shape, const std::vector<T>& values) {
  const std::string heading =
      "{'shape': (" + shape + "), 'fortran_order': False, 'descr': '" + type + "'}\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(heading.size()) + '\0' + heading +
         std::string(reinterpret_cast<const char*>(values.data()), sizeof(T) * values.size());
}

}  // namespace

TEST_CASE_FIXTURE(Data, "CSV as people and spreadsheets save it reads as clean CSV does") {
  const std::string clean = "1.5,-2\n1234.5,0.004\n";
  for (const std::string& file : {
           clean,
           "\xEF\xBB\xBF"
           "1.5,-2\r\n1234.5,4e-3"s,
           "1.5,-2\r1234.5,.004\r"s,
           "Results of 2024\n\na,b\n1.5,-2\n,\n\n1234.5,0.004\n,,\n"s,
           "2024-01-05\n\"a, in m\",\"b\nin s\"\n\"1.5\",\"-2\"\n\"1,234.5\",\"0.004\"\n"s,
           "# a comment\n +1.5 , -2 ,\n# another\n1234.5 , 4.0D-03 ,\n"s,
           "a\tb\n1.5\t-2\n1234.5\t0.004\n"s,
           "  1.5   -2\n1234.5 \t 0.004 \n"s,
           "1.5|-2\n1234.5|0.004\n"s,
           "Messwerte;\nGr\xF6\xDF"
           "e;Zeit\n1,5;\u22122\n1.234,5;4,0E-03\n"s,
           "sep=;\n1,5;-2\n1\u00A0234,5;0,004\n"s,
           "1.5;-2\n1'234.5;0.004\n"s,
           "1,5\t-2\n1234,5\t0,004\n"s,
           "\"1,5\",-2\n\"1234,5\",\"0,004\"\n"s,
           ",a,b\n0,1.5,-2\n1,1234.5,0.004\n"s,
           ",0,1\n0,1.5,-2\n1,1234.5,0.004\n"s,
           ";;\n;a;b\n;1,5;-2\n;1234,5;0,004\n"s,
           "As of March 3, 2024\na,b\n1.5,-2\n\"\"\n1234.5,0.004\n"s,
           "x1,x0\ns,m\n-2,1.5\n0.004,1234.5\n"s,
           "########\n# X1,X2\n1.5,-2\n1234.5,0.004\n"s,
           "who,x[1],x[0],note\nfirst,-2,1.5,\nsecond,0.004,1234.5,late\n"s,
       }) {
    CAPTURE(file);
    CHECK(cleaned(file) == clean);
  }
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  CHECK(cleaned(utf16) == clean);
  CHECK(notes.empty());
}

TEST_CASE_FIXTURE(Data, "a long CSV file keeps its order, and a fault in it has its line") {
  std::string clean;
  std::string saved = "a;b\r\n";
  for (int row = 0; row < 400'000; ++row) {
    clean += fmt::format("{}.5,-2\n", row);
    saved += fmt::format("{},5;-2\r\n", row);
  }
  CHECK(cleaned(saved) == clean);
  check_refused(saved + "1;x\r\n", "line 400002, column 2: 'x' is not a number");
}

TEST_CASE_FIXTURE(Data, "CSV that could mean two things is refused, until the mark is given") {
  check_refused("1.234;2\n", "line 1: '1.234' is ambiguous");
  CHECK(cleaned("1.234;2\n", '.') == "1.234,2\n");
  CHECK(cleaned("1.234;2\n", ',') == "1234,2\n");
  check_refused("2\t3\n1,234\t2\n", "line 2: '1,234' is ambiguous");
  check_refused("1.5;2\n1,5;2\n",
                "line 2, column 1: '1,5' is not a number where the decimal mark is '.'");
  CHECK(cleaned("0,1\n0.5,2\n") == "0,1\n0.5,2\n");
  CHECK(test::contains(notes, "may be a header"));
  argument.size = 1;
  check_refused("1,5\n2,25\n", "--decimal ,");
  CHECK(cleaned("x\n1,5\n2\n", ',') == "1.5\n2\n");
}

TEST_CASE_FIXTURE(Data, "a fault in CSV is named, and never taken for a header or a comment") {
  check_refused("", "it is empty");
  check_refused("a,b\n", "it has no numbers");
  check_refused("1,abc\n3,4\n", "line 1, column 2: 'abc' is not a number");
  check_refused("a,b\nNA,NA\n3,4\n", "line 2, column 1: 'NA' is not a number");
  check_refused("1,2\n#N/A,4\n", "line 2, column 1: '#N/A' is not a number");
  check_refused("1,2\n,4\n", "line 2, column 1: a value is missing");
  check_refused(",2\n3,4\n", "line 1, column 1: a value is missing");
  check_refused("1,2\n3\n", "line 2: the shape is wrong: it has 1 value");
  check_refused("1,2\n3,4,5\n", "line 2: the shape is wrong: it has 3 values");
  check_refused("1,2,3\n4,5,6\n", "it has 2 rows of 3 values, but 'x' needs 2 values in each row");
  check_refused("1,2\n3,1e999\n", "line 2, column 2: '1e999' is out of range");
  check_refused("1,2\n####,4\n", "line 2, column 1: '####' is not a number");
  check_refused(",a\n0,5\n1,6\n2,7\n", "it has 3 rows of 1 value");
  check_refused("X2,X1\n1,2\n", "line 1: the order of the columns is ambiguous");
  check_refused("# x[1],x[0]\n1,2\n", "'x[1]' comes before 'x[0]'");
  check_refused("PK\3\4", "it is an archive");
  argument = {"x", cg::Role::in, cg::Type::int32, 1};
  check_refused("x\n1\n\"\"\n5\n", "line 3: a value is missing");
  check_refused("x\n1\n########\n", "line 3: a value is missing");
  CHECK(cleaned("x\nfoo\n2\n") == "2\n");
  CHECK(test::contains(notes, "line 2 is taken for a header"));
  check_refused("1.O\n2\n", "line 1, column 1: '1.O' is not a number");
  check_refused("1\n2.5\n", "'2.5' is no int32, which 'x' needs");
  check_refused("3000000000\n", "is no int32");
}

TEST_CASE_FIXTURE(Data, "every type goes through both formats unchanged") {
  for (std::size_t type = 0; type < cg::detail::type_count; ++type) {
    argument.type = static_cast<cg::Type>(type);
    cg::DynamicArray array = test::random_arrays({&argument, 1}, 50).front();
    if (argument.type == cg::Type::float64)
      std::ranges::copy(std::array{-0.0, test::infinity, test::nan, 5e-324},
                        array.as<double>().begin());
    if (argument.type == cg::Type::uint64) array.as<std::uint64_t>()[0] = ~std::uint64_t{0};
    for (const char* name : {"y.npy", "y.csv", "y.TSV", "y.txt"}) {
      cg::save_arrays(std::array{cg::ArrayFile{at(name), array}});
      CHECK(std::ranges::equal(cg::load_array(at(name), argument).bytes(), array.bytes()));
    }
  }
}

TEST_CASE_FIXTURE(Data, "the shape of a .npy file gives the instances, or is refused") {
  const std::vector<double> four{1, 2, 3, 4};
  CHECK(cleaned(npy("<f8", "2, 2", four)) == "1,2\n3,4\n");
  CHECK(load(npy("<f8", "0, 2", std::vector<double>())).rows() == 0);
  check_refused(npy("<f8", "4,", four), "it has 4 values, but 'x' needs 2 values in each row");
  check_refused(npy("<f8", "3, 2", four), "it is cut short");
  check_refused(npy("<f8", "1, 2", four), "more than one array");
  check_refused(npy("<c16", "2,", four), "of the type '<c16'");
  check_refused(npy("|O", "2, 2", four), "of the type '|O'");
  check_refused(npy("<f8", "4611686018427387904, 2", four), "its shape is too large");
  check_refused(npy("<f8", "2, 2", four).substr(0, 20), "cut short in its heading");
  argument.size = 4;
  CHECK(cleaned(npy("<f8", "2, 2", four)) == "1,2,3,4\n");
  argument.size = 1;
  CHECK(load(npy("<f8", "4,", four)).rows() == 4);
  CHECK(cleaned(npy("<f8", "", std::vector{2.5})) == "2.5\n");
}

TEST_CASE_FIXTURE(Data, "a .npy file of another type converts, and says what it loses") {
  argument.type = cg::Type::float32;
  CHECK(cleaned(npy("<f8", "2,", std::vector{0.1, 0.5})) == "0.1,0.5\n");
  CHECK(test::contains(notes, "rounded 1 value to float32"));
  check_refused(npy("<f8", "2,", std::vector{0.1, 1e300}), "row 0, column 1: 1e+300 is no float32");
  argument.type = cg::Type::uint32;
  check_refused(npy("<i4", "2,", std::vector{1, -1}), "-1 is no uint32");
}

TEST_CASE_FIXTURE(Data, "several arrays are saved together or not at all") {
  const cg::DynamicArray array(cg::Type::int32, 1, 1);
  write("old.csv", "old");
  std::filesystem::create_directory(at("taken.npy"));
  const std::array<cg::ArrayFile, 2> files{{{at("old.csv"), array}, {at("taken.npy"), array}}};
  test::check_error([&] { cg::save_arrays(files); }, {"taken.npy", "not a regular file"});
  CHECK(read("old.csv") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(path()), {}) == 2);
  test::check_error([&] { array.as<float>(); }, {"are int32, not float32"});
}
