#include "files/folder.hpp"
#include "system/subprocess.hpp"

TEST_CASE_FIXTURE(test::Folder,
                  "a process with a decimal comma writes the same sources, files and results" *
                      doctest::test_suite("locale")) {
  const std::optional<std::string> localedef = cg::detail::find_program("localedef");
  if (!localedef ||
      !cg::detail::run_program({*localedef, "-i", "de_DE", "-f", "ISO-8859-1", at("comma")})
           .succeeded)
    test::skip_run("localedef cannot make de_DE");
  const test::Variable locales("LOCPATH", path());
  const auto texts_under = [&](const std::string& locale, const std::string& ending) {
    const test::Variable chosen("LC_ALL", locale);
    const test::Variable cold_cache("XDG_CACHE_HOME", at(locale + " cache"));
    const cg::detail::Finished run =
        cg::detail::run_program({HOST_PROCESS, "texts", test::backend()});
    REQUIRE_MESSAGE(run.output.ends_with(ending),
                    run.output.substr(std::max<std::size_t>(run.output.size(), 300) - 300));
    return run.output.substr(0, run.output.size() - ending.size());
  };
  const bool are_equal = texts_under("C", "1234.5") == texts_under("comma", "1.234,5");
  CHECK(are_equal);
}
