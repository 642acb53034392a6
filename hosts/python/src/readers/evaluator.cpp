// A small interpreter for CPython bytecode, of the kind that accessors are written in. It makes
// no object and changes none: any instruction that could is a reason to stop.

#include "evaluator.h"

#include "attributes.h"
#include "base/versions.h"
#include "dicts.h"
#include "sequences.h"

#include <algorithm>
#include <span>
#include <vector>

namespace guardjit::python {
namespace {

// Stand-ins for the objects that a `raise AttributeError(f"...")` would make.
PyObject* const kText = reinterpret_cast<PyObject*>(2);
PyObject* const kException = reinterpret_cast<PyObject*>(3);

constexpr int kMaxSteps = 4096;
constexpr int kMaxCallDepth = 24;

bool is_real(PyObject* value) { return ir::to_word(value) > ir::to_word(kException); }
PyObject* boolean(bool value) { return value ? Py_True : Py_False; }

/// Whether the value is None, a bool, an int or a str. If so, the watcher keeps it alive, so that
/// its address always stands for the same value.
bool is_simple(Watcher& watcher, PyObject* value) {
  const bool simple = value == Py_None || PyBool_Check(value) || PyLong_CheckExact(value) ||
                      PyUnicode_CheckExact(value);
  if (simple)
    watcher.keep(value);
  return simple;
}

bool is_name(Watcher& watcher, PyObject* value) {
  return PyUnicode_CheckExact(value) && is_simple(watcher, value);
}

PyObject* take(Watcher& watcher, Step* step, PyObject* base, PyObject* key) {
  Query query(key);
  return step(&watcher, base, &query);
}

PyObject* compare(Watcher& watcher, PyObject* a, PyObject* b, int op) {
  const bool is_ordered = op == Py_EQ || op == Py_NE || (PyLong_Check(a) && PyLong_Check(b));
  return is_ordered && is_simple(watcher, a) && is_simple(watcher, b)
             ? boolean(PyObject_RichCompareBool(a, b, op) == 1)
             : kUnknown;
}

/// Returns the length of a plain dict, list or tuple, and -1 for anything else.
Py_ssize_t length(Watcher& watcher, PyObject* value) {
  const PyTypeObject* type = type_of(&watcher, value);
  return type == &PyDict_Type                            ? dict_size(&watcher, value)
         : type == &PyList_Type || type == &PyTuple_Type ? plain_length(&watcher, value)
                                                         : -1;
}

PyObject* truth(Watcher& watcher, PyObject* value) {
  if (is_simple(watcher, value))
    return boolean(PyObject_IsTrue(value));
  const Py_ssize_t size = length(watcher, value);
  return size < 0 ? kUnknown : boolean(size);
}

PyObject* contains(Watcher& watcher, PyObject* container, PyObject* item) {
  if (!is_simple(watcher, item))
    return kUnknown;
  if (type_of(&watcher, container) == &PyDict_Type) {
    PyObject* value = take(watcher, dict_item, container, item);
    return value == kUnknown ? value : boolean(value);
  }
  const Py_ssize_t size = length(watcher, container);
  for (Query at = Query::at(0); at.position < size; ++at.position)
    if (PyObject* equal = compare(watcher, stored_item(&watcher, container, &at), item, Py_EQ);
        equal != Py_False)
      return equal;
  return size < 0 ? kUnknown : Py_False;
}

PyObject* negated_if(bool negate, PyObject* answer) {
  return negate && answer != kUnknown ? boolean(answer == Py_False) : answer;
}

/// `abc.get_cache_token()`, which counts the calls of `register` on any abstract class.
PyObject* abc_token(Watcher& watcher, PyObject* getter) {
  struct ModuleState {
    PyTypeObject* data_type;
    unsigned long long token;
  };
  const auto* state = static_cast<ModuleState*>(PyModule_GetState(PyCFunction_GET_SELF(getter)));
  const Ref token = Ref::steal(PyObject_CallNoArgs(getter));
  // The layout is private to CPython, so it is checked against the public answer.
  if (!token || PyLong_AsUnsignedLongLong(token.get()) != watcher.poll(state, state->token)) {
    PyErr_Clear();
    return kUnknown;
  }
  watcher.keep(token.get());
  return token.get();
}

PyObject* call_function(Watcher& watcher, PyObject* function, std::span<PyObject* const> args);

PyObject* call(Watcher& watcher, PyObject* callable, std::span<PyObject* const> args) {
  static PyObject* const getattr = import_object("builtins", "getattr");
  static PyObject* const hasattr = import_object("builtins", "hasattr");
  static PyObject* const dict_get = import_object("builtins", "dict.get");
  static PyObject* const getattribute = import_object("builtins", "object.__getattribute__");
  static PyObject* const get_cache_token = import_object("_abc", "get_cache_token");

  if (callable == PyExc_AttributeError)
    return kException;
  if (!is_real(callable) || !std::ranges::all_of(args, is_real))
    return kUnknown;
  if (callable == as_object(&PyType_Type) && args.size() == 1)
    return type_step(&watcher, args[0], nullptr);
  if (callable == get_cache_token && args.empty())
    return abc_token(watcher, callable);
  if (type_of(&watcher, callable) == &PyFunction_Type)
    return call_function(watcher, callable, args);

  const bool takes_default = callable == getattr || callable == dict_get;
  if ((args.size() != 2 && !(args.size() == 3 && takes_default)) || !is_name(watcher, args[1]))
    return kUnknown;
  PyObject* otherwise = args.size() == 3 ? args[2] : callable == dict_get ? Py_None : nullptr;
  // `object.__getattribute__` refuses classes.
  Step* step = callable == getattr || callable == hasattr           ? attribute
               : callable == getattribute && !PyType_Check(args[0]) ? generic_attribute
               : callable == dict_get                               ? dict_item
                                                                    : nullptr;
  PyObject* value = step ? take(watcher, step, args[0], args[1]) : kUnknown;
  if (callable == hasattr && value != kUnknown)
    return boolean(value);
  return value ? value : otherwise;
}

class Evaluation {
public:
  Evaluation(Watcher& watcher, PyObject* function, PyCodeObject* code,
             std::vector<PyObject*> locals)
      : watcher_(watcher), function_(as<PyFunctionObject>(function)), code_(code),
        bytecode_(Ref::steal(PyCode_GetCode(code))), locals_(std::move(locals)) {}

  PyObject* run() {
    if (!bytecode_) {
      PyErr_Clear();
      return kUnknown;
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(bytecode_.get()));
    for (int steps = 0, argument = 0; steps < kMaxSteps; ++steps) {
      const std::size_t start = next_++;
      const int opcode = bytes[2 * start];
      argument = argument << 8 | bytes[2 * start + 1];
      if (opcode == EXTENDED_ARG)
        continue;
      // Inline caches are zero in this form of the code. Jumps count from after them.
      while (2 * next_ < std::size_t(PyBytes_GET_SIZE(bytecode_.get())) &&
             bytes[2 * next_] == CACHE)
        ++next_;
      const Outcome outcome = execute(opcode, std::exchange(argument, 0));
      if (outcome == Outcome::Returns)
        return is_real(stack_.back()) ? stack_.back() : kUnknown;
      if (outcome == Outcome::Unknown)
        return kUnknown;
      if (outcome == Outcome::Raises && !enter_handler(start))
        return nullptr;
    }
    return kUnknown;
  }

private:
  /// The only exception that is ever raised is an AttributeError.
  enum class Outcome : std::uint8_t { Continues, Returns, Raises, Unknown };

  Outcome execute(int opcode, int argument) {
    switch (opcode) {
    case COPY_FREE_VARS:
    case NOP:
    case NOT_TAKEN:
    case RESUME:
      return Outcome::Continues;
    case POP_EXCEPT:
    case POP_TOP:
      pop();
      return Outcome::Continues;
    case PUSH_NULL:
      stack_.push_back(nullptr);
      return Outcome::Continues;
    case COPY:
      return push(stack_.end()[-argument]);
    case SWAP:
      std::swap(stack_.back(), stack_.end()[-argument]);
      return Outcome::Continues;

    case LOAD_CONST:
      return push(constant(argument));
    case LOAD_SMALL_INT:
      // These ints are immortal.
      return push(PyLong_FromLong(argument));
    case LOAD_FAST:
    case LOAD_FAST_BORROW:
    case LOAD_FAST_CHECK:
      return push_existing(locals_[argument]);
    case LOAD_FAST_LOAD_FAST:
    case LOAD_FAST_BORROW_LOAD_FAST_BORROW:
      stack_.push_back(locals_[argument >> 4]);
      return push_existing(locals_[argument & 15]);
    case STORE_FAST:
      locals_[argument] = pop();
      return Outcome::Continues;
    case STORE_FAST_LOAD_FAST:
      locals_[argument >> 4] = pop();
      return push_existing(locals_[argument & 15]);
    case LOAD_DEREF:
      return push_existing(free_variable(argument));
    case LOAD_GLOBAL:
      return then_null_if(argument & 1, push_existing(global(name(argument >> 1))));
    case LOAD_ATTR:
      return load_attribute(pop(), name(argument >> 1), argument & 1);
    case LOAD_SUPER_ATTR:
      return load_super_method(name(argument >> 2), argument & 1);
    case BINARY_OP:
      if (argument != NB_SUBSCR)
        return Outcome::Unknown;
      [[fallthrough]];
    case BINARY_SUBSCR:
      return binary([&](PyObject* base, PyObject* key) {
        PyObject* item = is_simple(watcher_, key) ? take(watcher_, plain_item, base, key) : nullptr;
        return item ? item : kUnknown;
      });

    case COMPARE_OP:
      return binary([&](PyObject* a, PyObject* b) {
        return compare(watcher_, a, b, argument >> kComparisonShift);
      });
    case IS_OP:
      return binary([&](PyObject* a, PyObject* b) { return boolean((a == b) != argument); });
    case CONTAINS_OP:
      return binary([&](PyObject* item, PyObject* container) {
        return negated_if(argument, contains(watcher_, container, item));
      });
    case TO_BOOL:
    case UNARY_NOT:
      return push(negated_if(opcode == UNARY_NOT, pop_truth()));

    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_TRUE: {
      PyObject* condition = pop_truth();
      return condition == kUnknown
                 ? Outcome::Unknown
                 : jump_if(condition == boolean(opcode == POP_JUMP_IF_TRUE), argument);
    }
    case POP_JUMP_IF_NONE:
    case POP_JUMP_IF_NOT_NONE:
      return jump_if((pop() == Py_None) == (opcode == POP_JUMP_IF_NONE), argument);
    case JUMP_FORWARD:
      return jump_if(true, argument);
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
      return jump_if(true, -argument);
    case CALL:
      return call_from_stack(argument);
    case RETURN_CONST:
      push(constant(argument));
      return Outcome::Returns;
    case RETURN_VALUE:
      return Outcome::Returns;

    case FORMAT_VALUE:
      // There is a format on the stack, and applying it to the value may raise.
      if (argument & 4)
        return Outcome::Unknown;
      [[fallthrough]];
    case CONVERT_VALUE:
    case FORMAT_SIMPLE: {
      PyObject* value = pop();
      return push(value == kText || (is_real(value) && is_simple(watcher_, value)) ? kText
                                                                                   : kUnknown);
    }
    case BUILD_STRING:
      stack_.resize(stack_.size() - argument);
      return push(kText);
    case RAISE_VARARGS:
    case RERAISE:
      if (opcode == RAISE_VARARGS && argument != 1)
        return Outcome::Unknown;
      return stack_.back() == kException || stack_.back() == PyExc_AttributeError
                 ? Outcome::Raises
                 : Outcome::Unknown;
    case PUSH_EXC_INFO:
      stack_.insert(stack_.end() - 1, Py_None);
      return Outcome::Continues;
    case CHECK_EXC_MATCH:
      return push(pop() == PyExc_AttributeError ? Py_True : kUnknown);
    default:
      return Outcome::Unknown;
    }
  }

  PyObject* pop() {
    PyObject* top = stack_.back();
    stack_.pop_back();
    return top;
  }

  PyObject* pop_truth() {
    PyObject* value = pop();
    return is_real(value) ? truth(watcher_, value) : kUnknown;
  }

  /// Pushes a reader's answer. Null means that the lookup raises AttributeError.
  Outcome push(PyObject* value) {
    stack_.push_back(value);
    return !value ? Outcome::Raises : value == kUnknown ? Outcome::Unknown : Outcome::Continues;
  }

  /// Pushes the answer of a lookup that raises some other exception if it finds nothing.
  Outcome push_existing(PyObject* value) { return push(value ? value : kUnknown); }

  /// Gives the callable that was just pushed an empty place for `self`.
  Outcome then_null_if(bool wanted, Outcome outcome) {
    if (wanted)
      stack_.insert(stack_.end() - kNullBelowCallable, nullptr);
    return outcome;
  }

  template <class Operation>
  Outcome binary(Operation operation) {
    PyObject* b = pop();
    PyObject* a = pop();
    return push(is_real(a) && is_real(b) ? operation(a, b) : kUnknown);
  }

  Outcome jump_if(bool taken, int distance) {
    next_ += taken ? distance : 0;
    return Outcome::Continues;
  }

  PyObject* constant(int index) {
    watcher_.anchor(PyTuple_GET_ITEM(code_->co_consts, index));
    return PyTuple_GET_ITEM(code_->co_consts, index);
  }

  PyObject* name(int index) const { return PyTuple_GET_ITEM(code_->co_names, index); }

  PyObject* global(PyObject* name) {
    for (PyObject* const* field : {&function_->func_globals, &function_->func_builtins}) {
      PyObject* scope = fixed_field(&watcher_, as_object(function_), *field);
      if (type_of(&watcher_, scope) != &PyDict_Type)
        return kUnknown;
      if (PyObject* value = take(watcher_, dict_item, scope, name))
        return value;
    }
    return nullptr;
  }

  PyObject* free_variable(int index) {
    Query at = Query::at(index - (code_->co_nlocalsplus - code_->co_nfreevars));
    if (at.position < 0)
      return kUnknown;
    PyObject* cells = fixed_field(&watcher_, as_object(function_), function_->func_closure);
    PyObject* cell = stored_item(&watcher_, cells, &at);
    type_of(&watcher_, cell);
    return watcher_.poll(cell, as<PyCellObject>(cell)->ob_ref);
  }

  Outcome load_attribute(PyObject* base, PyObject* name, bool for_call) {
    if (!is_real(base))
      return Outcome::Unknown;
    if (for_call) {
      PyObject* method = type_of(&watcher_, base) == &PyDict_Type
                             ? class_attribute(&watcher_, &PyDict_Type, name)
                             : take(watcher_, method_function, base, name);
      // A class method would bind the class instead.
      if (is_real(method) && method == class_attribute(&watcher_, Py_TYPE(base), name)) {
        stack_.push_back(method);
        return push(base);
      }
    }
    return then_null_if(for_call, push(take(watcher_, attribute, base, name)));
  }

  Outcome load_super_method(PyObject* name, bool for_call) {
    PyObject* self = pop();
    PyObject* from = pop();
    if (pop() != as_object(&PySuper_Type) || !for_call || !is_real(self) || PyType_Check(self))
      return Outcome::Unknown;
    PyObject* method = class_attribute(&watcher_, type_of(&watcher_, self), name, from);
    if (!is_real(method) ||
        !PyType_HasFeature(type_of(&watcher_, method), Py_TPFLAGS_METHOD_DESCRIPTOR))
      return Outcome::Unknown;
    stack_.push_back(method);
    return push(self);
  }

  /// The stack holds the callable, `self` or null, and the arguments.
  Outcome call_from_stack(int count) {
    const auto callable = stack_.end() - count - 2;
    if (!*callable)
      std::swap(callable[0], callable[1]);
    PyObject* result = call(watcher_, *callable, {callable + (callable[1] ? 1 : 2), stack_.end()});
    stack_.erase(callable, stack_.end());
    return push(result);
  }

  /// Returns false if no `except` covers the instruction.
  bool enter_handler(std::size_t instruction) {
    const auto* at =
        reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(code_->co_exceptiontable));
    const auto* end = at + PyBytes_GET_SIZE(code_->co_exceptiontable);
    // The table stores a number in six bits per byte, highest first. Bit 6 says that more follow.
    const auto number = [&] {
      std::size_t value = *at & 63;
      while (*at++ & 64)
        value = value << 6 | (*at & 63);
      return value;
    };
    while (at < end) {
      const std::size_t start = number(), size = number(), target = number(), depth = number();
      if (instruction - start < size) {
        stack_.resize(depth >> 1);
        if (depth & 1)
          stack_.push_back(Py_None);
        stack_.push_back(kException);
        next_ = target;
        return true;
      }
    }
    return false;
  }

  Watcher& watcher_;
  PyFunctionObject* function_;
  PyCodeObject* code_;
  Ref bytecode_;
  std::vector<PyObject*> locals_, stack_;
  std::size_t next_ = 0;
};

PyObject* call_function(Watcher& watcher, PyObject* function, std::span<PyObject* const> args) {
  static int depth = 0;
  auto* fields = as<PyFunctionObject>(function);
  auto* code = as<PyCodeObject>(watcher.poll(function, fields->func_code));
  watcher.keep(as_object(code));
  if (code->co_flags & (CO_VARARGS | CO_VARKEYWORDS) || code->co_kwonlyargcount ||
      std::ssize(args) > code->co_argcount || depth == kMaxCallDepth)
    return kUnknown;

  std::vector<PyObject*> locals(args.begin(), args.end());
  for (Query from_end = Query::at(std::ssize(args) - code->co_argcount); from_end.position < 0;
       ++from_end.position) {
    PyObject* defaults = watcher.poll(function, fields->func_defaults);
    locals.push_back(defaults ? stored_item(&watcher, defaults, &from_end) : nullptr);
    if (!locals.back())
      return kUnknown;
  }
  locals.resize(code->co_nlocalsplus);

  struct Deeper {
    Deeper() { ++depth; }
    ~Deeper() { --depth; }
  } const deeper;
  return Evaluation(watcher, function, code, std::move(locals)).run();
}

} // namespace

PyObject* evaluate(Watcher& watcher, PyObject* function,
                   std::initializer_list<PyObject*> arguments) {
  PyObject* result = call(watcher, function, {arguments.begin(), arguments.end()});
  return result == kException ? kUnknown : result;
}

} // namespace guardjit::python
