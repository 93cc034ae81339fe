#pragma once

#include <sys/types.h>

#include "python/binding/binding.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws::python {

/// An evaluator that survives a fork, as multiprocessing's workers need.
class Engine {
public:
    Engine(const nb::dict& model, const StarRows& stars, std::optional<unsigned> threads,
           const std::optional<std::string>& path);

    /// With threads that belong to this process. Needs the GIL.
    const Evaluator& evaluator();

private:
    pid_t process_;
    Evaluator evaluator_;
};

}  // namespace mws::python
