#pragma once

#include <guardjit/explain.h>
#include <guardjit/ir/interpreter.h>

#include <functional>

namespace guardjit::ir {

/// Gets an exit that is taken, while the results that it tested are still good.
using OnExit = std::function<void(ValueId, std::span<const Word>)>;

/// Interprets a lowered program past its failures, wherever that is safe.
void survey(const Program& program, const Word* roots, const StandIn& stand_in,
            const OnExit& on_exit);

} // namespace guardjit::ir
