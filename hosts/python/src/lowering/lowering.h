#pragma once

#include "examples.h"

#include <guardjit/guard.h>
#include <guardjit/ir/builder.h>

namespace guardjit::python {

/// The names of the HostChecks on Python objects, with what each takes as its argument.
namespace checks {
/// None. The source can be reached.
inline constexpr const char* kExists = "exists";
/// A callable, which gets the guard's sources.
inline constexpr const char* kCallback = "callback";
/// The same, run with the framework's hooks as the caller left them.
inline constexpr const char* kUnmutedCallback = "unmuted_callback";
/// A tuple of names, none of which is in the source's own dict.
inline constexpr const char* kLacksOwn = "lacks_own_attributes";
/// None. The dict lacks the key that the guard's second source leads to.
inline constexpr const char* kLacksKey = "lacks_key";
/// A tuple of ints: the positions in the underlying dict of an OrderedDict's keys, as it iterates.
inline constexpr const char* kOrder = "iterates_in_order";
/// A position among the check's outputs, where the source's value is stored.
inline constexpr const char* kOutput = "output";
} // namespace checks

/// Lowers one guard on Python objects. A host handles the guards on its own kinds of object, with
/// the parts that are offered here, and passes the rest to lower().
///
/// TypeIs and IdIs take a host object with the address to compare. Keys and expected values are
/// Objects.
class Lowering {
public:
  Lowering(Examples& examples, const GuardsSet& guards, ir::Builder& out)
      : examples_(examples), out_(out), guards_(guards) {}

  /// Throws Error for a guard that only a framework could understand.
  void lower(const Guard& guard);
  /// The value of an int, a float or a bool.
  ir::Operand number(const Source& source, NumberType type);

protected:
  /// The object that a source leads to.
  ir::Operand reach(const Source& source);
  std::vector<ir::Operand> reach_all(const Sources& sources);
  /// A constant that the program keeps alive.
  ir::Operand owned(PyObject* object);
  void expect_length(const Guard& guard, const ir::HostFunction& length, std::int64_t expected);
  /// The class must outlive the program.
  void expect_class(ir::Operand object, PyTypeObject* type);
  void store_output(const HostCheck& output, ir::Operand word);

  Examples& examples_;
  ir::Builder& out_;

private:
  ir::Operand step(const ir::HostFunction& function, ir::Operand base, const Source& source);
  bool runs_code(const Source& source);
  ir::Operand query(PyObject* key);
  ir::Operand call_with_key(const ir::HostFunction& function, const Source& base,
                            const Source& key);
  ir::Operand query(PyObject* key, PyTypeObject* owner);
  ir::Operand keep(Query query, const void* variant);
  ir::Operand look_up(const ir::HostFunction& function, ir::Operand base, const Source& in,
                      PyObject* key);
  ir::Operand shared_keys_without(PyObject* names, PyTypeObject* owner);
  void expect_type(ir::Operand object, const void* type, const ir::Aspect* aspect = nullptr);
  PyObject* example(const Guard& guard);
  bool is_among_guarded_keys(const Source& source);

  void check(const Guard& guard, const TypeIs& is);
  void check(const Guard& guard, const IdIs& is);
  void check(const Guard& guard, const IsNone& is);
  void check(const Guard& guard, const LengthIs& is);
  void check(const Guard& guard, const Equals& is);
  void check(const Guard& guard, const HasAttr& has);
  void check(const Guard& guard, const HasKey& has);
  void check(const Guard& guard, const KeysAre& are);
  void check(const Guard& guard, const DuplicateInputs&);
  void check(const Guard& guard, const NoAliasing&);
  void check(const Guard& guard, const HostCheck& host);
  template <class Other>
  [[noreturn]] void check(const Guard& guard, const Other&);
  void check_presence(const Guard& guard, bool present, PyObject* key, Step* read,
                      std::array<const ir::HostFunction*, 4> functions);

  const GuardsSet& guards_;
};

} // namespace guardjit::python
