#pragma once

#include <guardjit/native/value.h>
#include <guardjit/trace/var.h>

// Values as trace::Vars, and how a traced function makes new ones.

namespace guardjit::native {

using trace::Located;
using trace::Var;
using trace::Where;

extern const trace::Model& kValueModel;
inline const trace::Model& model_of(const Value*) { return kValueModel; }

Var make_list(const std::vector<Var>& items = {}, Where where = Where::current());
Var make_dict(const std::vector<std::pair<Var, Var>>& entries = {}, Where where = Where::current());
/// A variable that closures share: an object whose attribute "contents" is unset if given null.
Var make_cell(const Var& contents = Var::null(), Where where = Where::current());
/// Its methods are seed(n), random(), uniform(low, high), randint(low, high), randrange(stop),
/// getstate(), which gives a copy of the generator, and setstate(copy).
Var make_random(const Located& seed);

/// Whether it is an object of this class, or of one that inherits from it.
bool is_instance(const Located& value, const Class& type);

} // namespace guardjit::native
