/* The interpreter, which checks every operand, and the choice between it and compiled code. */

#include "vm.h"

#include <stdio.h>
#include <stdlib.h>

static void die(const char* error) {
  fprintf(stderr, "vm: %s\n", error);
  exit(EXIT_FAILURE);
}

gj_status require(gj_status status) {
  if (status < 0)
    die(gj_last_error());
  return status;
}

void* zeroed(size_t size) {
  void* memory = calloc(1, size);
  if (!memory)
    die("out of memory");
  return memory;
}

Vm* new_vm(void) {
  Vm* vm = zeroed(sizeof *vm);
  init_heap(vm);
  require(gj_hit_new(&vm->hit));
  return vm;
}

void free_vm(Vm* vm) {
  gj_hit_free(vm->hit);
  for (Function *function = vm->functions, *next; function; function = next) {
    next = function->next;
    gj_cache_free(function->cache);
    free(function);
  }
  free_heap(vm);
  free(vm);
}

Function* define(Vm* vm, const char* program, const gj_cache_options* options) {
  Function* function = zeroed(sizeof *function);
  *function = (Function){.program = program, .next = vm->functions};
  const gj_host host = host_for(vm);
  require(gj_cache_new(&host, options, &function->cache));
  return vm->functions = function;
}

void fail(Vm* vm, const char* error) {
  if (!vm->is_in_call)
    die(error);
  vm->error = error;
  longjmp(vm->on_error, 1);
}

void push(Vm* vm, Value value) {
  if (vm->depth == STACK_SIZE)
    fail(vm, "the stack is full");
  vm->stack[vm->depth++] = value;
}

Value peek(Vm* vm, size_t below_top) {
  if (vm->depth <= below_top + (vm->is_in_call ? ARGUMENTS : 0))
    fail(vm, "the stack is empty");
  return vm->stack[vm->depth - 1 - below_top];
}

Value pop(Vm* vm) {
  const Value value = peek(vm, 0);
  --vm->depth;
  return value;
}

void calculate(Vm* vm, char op) {
  const double b = as_number(pop(vm)), a = as_number(pop(vm));
  if (op == '/' && b == 0)
    fail(vm, "division by zero");
  push(vm, from_number(op == '+' ? a + b : op == '*' ? a * b : a / b));
}

Value wrap(Vm* vm, char name) {
  push_new_object(vm);
  push(vm, peek(vm, 1));
  set_field(vm, name);
  return pop(vm);
}

static void check_operands(Vm* vm, const char* at) {
  if (!strchr("xy0123456789.+*/!?=", *at))
    fail(vm, "unknown instruction");
  if (strchr("+*/?", *at) && (is_cell(peek(vm, 0)) || is_cell(peek(vm, 1))))
    fail(vm, "an object is not a number");
  if (strchr(".!=", *at))
    peek(vm, 0);
  if (*at == '.' && !is_cell(peek(vm, 0)))
    fail(vm, "only an object has fields");
  if (*at == '.' && slot_of(as_cell(peek(vm, 0))->hidden_class, at[1]) < 0)
    fail(vm, "there is no such field");
}

static Value interpret(Vm* vm, const char* program) {
  for (const char* at = program; *at; ++at) {
    if (*at == ' ')
      continue;
    check_operands(vm, at);
    if (vm->recorder)
      record(vm, (size_t)(at - program));

    if (*at == 'x' || *at == 'y') {
      push(vm, vm->stack[*at - 'x']);
    } else if (*at >= '0' && *at <= '9') {
      push(vm, from_number(*at - '0'));
    } else if (*at == '.') {
      const Cell* object = as_cell(pop(vm));
      push(vm, object->slots[slot_of(object->hidden_class, *++at)]);
    } else if (*at == '?') {
      const double b = as_number(pop(vm)), a = as_number(pop(vm));
      if (a < b)
        break;
    } else if (*at == '=') {
      return wrap(vm, at[1]);
    } else if (*at != '!') {
      calculate(vm, *at);
    }
  }
  return pop(vm);
}

static Value dispatch(Vm* vm, const Function* function) {
  void* code;
  const gj_status status =
      require(gj_cache_lookup(function->cache, vm->stack, ARGUMENTS, vm->hit, &code));
  if (status == GJ_OK)
    return run_code(vm, code);
  if (status == GJ_MISS)
    begin_recording(vm, function);
  const Value result = interpret(vm, function->program);
  if (status == GJ_MISS)
    finish_recording(vm);
  return result;
}

const char* call(Vm* vm, const Function* function, bool use_jit, Value x, Value y, Value* result) {
  vm->stack[0] = x;
  vm->stack[1] = y;
  vm->depth = ARGUMENTS;
  vm->error = NULL;
  vm->is_in_call = true;
  if (setjmp(vm->on_error) == 0)
    *result = use_jit ? dispatch(vm, function) : interpret(vm, function->program);
  vm->is_in_call = false;
  vm->depth = 0;
  end_recording(vm);
  return vm->error;
}
