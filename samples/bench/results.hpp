#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bench {

struct Goal {
  std::optional<double> at_most;
  std::optional<double> at_least;
};

/// The figures of one run. Each is printed as it is added.
class Results {
 public:
  /// Names the work that the next figures are of.
  void begin(std::string work);

  void add(const std::string& what, double value, const std::string& unit, Goal goal = {});

  /// Adds a time, in the unit that suits it.
  void add_time(const std::string& what, double seconds, Goal goal = {});

  void describe(const std::string& what, const std::string& description);
  void write_json(const std::string& path) const;

 private:
  struct Figure {
    std::string work;
    std::string what;
    double value;
    std::string unit;
    Goal goal;
  };

  void record(const Figure& figure, double scale, const std::string& shown_unit);

  std::string work_;
  std::map<std::string, std::string> machine_;
  std::vector<Figure> figures_;
};

using Action = std::function<void()>;

double seconds(const Action& action);

double median(std::vector<double> values);

/// The median time of each action, after one run to warm up. They take turns, so that a change in
/// the machine's load falls on all alike.
std::vector<double> race(const std::vector<Action>& actions, int rounds);

}  // namespace bench
