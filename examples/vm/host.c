/* Tells guardjit how to check the values of this machine. Each root is an argument, by value. */

#include "vm.h"

static const gj_aspect kNotObject = {.name = "it is not an object"};
static const gj_aspect kNotNumber = {.name = "it is not a number"};
static const gj_aspect kClass = {.name = "class", .show = show_value};
static const gj_aspect kValue = {.show = show_value};

/* What a source leads to: in the check, and in the call that is being compiled. */
typedef struct Place {
  gj_value bits;
  Value now;
} Place;

static gj_value is_number(gj_value bits, gj_builder* out) {
  return gj_op2(out, "below", bits, gj_word(out, CELL_TAG));
}

/* The address of the object in `bits`, after the checks that it has this class. */
static gj_value object_of_class(gj_value bits, Value hidden_class, gj_builder* out) {
  gj_expect(out, is_number(bits, out), gj_literal(out, 0), &kNotObject);
  const gj_value untagged = gj_op2(out, "and", bits, gj_word(out, ~CELL_TAG));
  const gj_value object = gj_watched(out, gj_op1(out, "toaddress", untagged));
  const gj_value found = gj_load(out, "load.i64", object, offsetof(Cell, hidden_class));
  gj_expect(out, found, gj_load_reference(out, hidden_class), &kClass);
  return object;
}

static Place read_source(const gj_source* source, gj_builder* out) {
  gj_step step;
  gj_source_step(source, &step);
  const char name = step.key.as.string.bytes[0];
  if (step.access == GJ_LOCAL)
    return (Place){gj_root_bits(out, name - 'x'), gj_current_roots(out, NULL)[name - 'x']};

  /* The object that is there now tells the slot. The check of its class makes that hold later. */
  const Place base = read_source(step.base, out);
  const Cell* now = as_cell(base.now);
  const int slot = is_cell(base.now) ? slot_of(now->hidden_class, name) : -1;
  if (slot < 0)
    return (Place){gj_refuse(out, "there is no such field"), 0};
  gj_blame(out, step.base);
  const gj_value object = object_of_class(base.bits, now->hidden_class, out);
  const size_t offset = offsetof(Cell, slots) + slot * sizeof(Value);
  return (Place){gj_load(out, "load.i64", object, (int64_t)offset), now->slots[slot]};
}

static void lower(void* vm, const gj_guard* guard, gj_builder* out) {
  (void)vm;
  const gj_value bits = read_source(guard->source, out).bits;
  const gj_constant value = guard->value;
  gj_blame(out, guard->source);
  if (guard->predicate == GJ_TYPE_IS && value.kind == GJ_REFERENCE)
    object_of_class(bits, value.as.reference, out);
  else if (guard->predicate == GJ_TYPE_IS)
    gj_require(out, is_number(bits, out), &kNotNumber);
  else if (guard->predicate == GJ_ID_IS)
    gj_expect(out, bits, gj_load_reference(out, value.as.reference), &kValue);
  else if (guard->predicate == GJ_EQUALS)
    gj_expect(out, bits, gj_word(out, from_number(value.as.number)), &kValue);
  else
    gj_refuse(out, "this machine has no such guard");
}

static uint64_t same_bits(uint64_t bits, uint64_t unused_b, uint64_t unused_c) {
  (void)unused_b;
  (void)unused_c;
  return bits;
}

static gj_value lower_number(void* vm, const gj_source* source, gj_kind type, gj_builder* out) {
  static const gj_function kUnbox = {"unbox", same_bits, GJ_FLOAT, GJ_PURE};
  (void)vm;
  if (type != GJ_FLOAT)
    return gj_refuse(out, "every number is a float");
  const gj_value bits = read_source(source, out).bits;
  gj_blame(out, source);
  gj_require(out, is_number(bits, out), &kNotNumber);
  return gj_call(out, &kUnbox, &bits, 1);
}

static gj_watchpoint* watchpoint_of(void* vm, uint64_t address) {
  Cell* object = (Cell*)(uintptr_t)address;
  (void)vm;
  /* If this fails, the watchpoint stays null, and checks go on reading the object. */
  if (!object->watchpoint)
    gj_watchpoint_new(&object->watchpoint);
  return object->watchpoint;
}

gj_host host_for(Vm* vm) {
  return (gj_host){.data = vm,
                   .lower = lower,
                   .lower_number = lower_number,
                   .watchpoint_of = watchpoint_of,
                   .release = release_code,
                   .show_reference = show_value};
}
