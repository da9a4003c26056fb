#include <codegraph/error.hpp>

namespace codegraph {

InternalError::InternalError(const std::string& what)
    : Error("internal error in codegraph (please report it): " + what) {}

}  // namespace codegraph
