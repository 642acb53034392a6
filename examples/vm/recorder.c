/* Follows one run of the interpreter, and makes code for it that checks no type and seeks no field.
 * Each check that is left out becomes a guard. */

#include "vm.h"

#include <stdlib.h>

typedef enum Op { END, ARGUMENT, NUMBER, REFERENCE, SLOT, CALCULATE, WRAP } Op;

struct Code {
  Op op;
  /* An index, the bits of a number, an operator or a name. */
  uint64_t operand;
  /* The collector keeps this word up to date. */
  const uint64_t* reference;
};

/* What is known about one value on the stack. */
typedef struct Symbol {
  /* It is null for a value that was calculated or is a constant number. */
  const gj_source* source;
  /* It is null until the value is known to be a number. */
  const gj_expr* number;
  /* Where the code that pushes the value begins. */
  Code* begin;
} Symbol;

struct Recorder {
  const Function* function;
  gj_trace* trace;
  Code *code, *end;
  Symbol stack[STACK_SIZE + 1];
};

void begin_recording(Vm* vm, const Function* function) {
  Recorder* recorder = vm->recorder = zeroed(sizeof *recorder);
  recorder->function = function;
  recorder->code = recorder->end = zeroed((strlen(function->program) + 1) * sizeof(Code));
  require(gj_trace_new(function->cache, &recorder->trace));
}

void finish_recording(Vm* vm) {
  Recorder* recorder = vm->recorder;
  Code* code = recorder->code;
  *recorder->end++ = (Code){.op = END};
  const size_t bytes = (size_t)(recorder->end - code) * sizeof(Code);
  recorder->code = NULL;
  ++vm->live_code;
  require(
      gj_cache_add(recorder->function->cache, recorder->trace, vm->stack, ARGUMENTS, code, bytes));
}

void end_recording(Vm* vm) {
  if (!vm->recorder)
    return;
  gj_trace_free(vm->recorder->trace);
  free(vm->recorder->code);
  free(vm->recorder);
  vm->recorder = NULL;
}

void release_code(void* vm, void* code) {
  --((Vm*)vm)->live_code;
  free(code);
}

/* A failure stays with the trace, and gj_cache_add() reports it. */
static void guard(gj_trace* trace, const gj_source* source, gj_predicate is, gj_constant value) {
  gj_trace_guard(trace, &(gj_guard){.source = source, .predicate = is, .value = value});
}

static const gj_expr* number_of(gj_trace* trace, const Symbol* symbol) {
  if (symbol->number)
    return symbol->number;
  guard(trace, symbol->source, GJ_TYPE_IS, gj_string("number"));
  return gj_expr_read(trace, symbol->source, GJ_FLOAT);
}

static Symbol emit_number(Recorder* recorder, double number) {
  *recorder->end = (Code){.op = NUMBER, .operand = from_number(number)};
  return (Symbol){NULL, gj_expr_constant(recorder->trace, gj_float(number)), recorder->end++};
}

static void record_field(Recorder* recorder, Symbol* top, Value hidden_class, char name) {
  guard(recorder->trace, top->source, GJ_TYPE_IS, gj_reference(hidden_class));
  top->source = gj_attr(recorder->trace, top->source, (char[]){name, 0});
  *recorder->end++ = (Code){.op = SLOT, .operand = slot_of(hidden_class, name)};
}

/* A constant takes the place of the code that loads the value. */
static void specialise(Recorder* recorder, Symbol* top, Value value) {
  recorder->end = top->begin;
  if (is_cell(value)) {
    guard(recorder->trace, top->source, GJ_ID_IS, gj_reference(value));
    *recorder->end++ =
        (Code){.op = REFERENCE, .reference = gj_trace_reference(recorder->trace, value)};
  } else {
    guard(recorder->trace, top->source, GJ_EQUALS, gj_float(as_number(value)));
    *top = emit_number(recorder, as_number(value));
  }
}

static const gj_expr* apply(gj_trace* trace, const char* op, const Symbol* operands) {
  const gj_expr* a = number_of(trace, &operands[0]);
  return gj_expr2(trace, op, a, number_of(trace, &operands[1]));
}

/* The guard decides the branch, and fails where a division would. So the operands need no code. */
static void record_branch(Recorder* recorder, const Symbol* operands, bool is_less) {
  gj_trace* trace = recorder->trace;
  const gj_expr* less = apply(trace, "lt", operands);
  gj_trace_shape_guard(trace, is_less ? less : gj_expr1(trace, "not", less));
  recorder->end = operands[0].begin;
}

void record(Vm* vm, size_t position) {
  Recorder* recorder = vm->recorder;
  const char* at = recorder->function->program + position;
  Symbol* top = &recorder->stack[vm->depth - 1];
  gj_trace_locate(recorder->trace, "program", (uint32_t)position + 1, NULL);

  if (*at == 'x' || *at == 'y') {
    top[1] = (Symbol){gj_local(recorder->trace, (char[]){*at, 0}), NULL, recorder->end};
    *recorder->end++ = (Code){.op = ARGUMENT, .operand = *at - 'x'};
  } else if (*at >= '0' && *at <= '9') {
    top[1] = emit_number(recorder, *at - '0');
  } else if (*at == '.') {
    record_field(recorder, top, as_cell(peek(vm, 0))->hidden_class, at[1]);
  } else if (*at == '!') {
    if (top->source)
      specialise(recorder, top, peek(vm, 0));
  } else if (*at == '?') {
    record_branch(recorder, top - 1, as_number(peek(vm, 1)) < as_number(peek(vm, 0)));
  } else if (*at == '=') {
    *recorder->end++ = (Code){.op = WRAP, .operand = (uint64_t)at[1]};
  } else {
    const char* op = *at == '+' ? "add" : *at == '*' ? "mul" : "div";
    top[-1] = (Symbol){NULL, apply(recorder->trace, op, top - 1), top[-1].begin};
    *recorder->end++ = (Code){.op = CALCULATE, .operand = (uint64_t)*at};
  }
}

Value run_code(Vm* vm, const Code* code) {
  for (;; ++code) {
    switch (code->op) {
    case END:
      return pop(vm);
    case ARGUMENT:
      push(vm, vm->stack[code->operand]);
      break;
    case NUMBER:
      push(vm, code->operand);
      break;
    case REFERENCE:
      push(vm, *code->reference);
      break;
    case SLOT:
      push(vm, as_cell(pop(vm))->slots[code->operand]);
      break;
    case CALCULATE:
      calculate(vm, (char)code->operand);
      break;
    case WRAP:
      return wrap(vm, (char)code->operand);
    }
  }
}
