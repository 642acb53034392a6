/* A virtual machine with NaN-boxed values, hidden classes, a moving collector and a tracing JIT.
 *
 * A function has two arguments. Its program is a string of instructions for a stack:
 *   x y    push an argument              0 to 9  push that number
 *   .a     replace an object by a field  + * /   replace two numbers by the result
 *   !      make the JIT specialise on the top value
 *   ?      pop two numbers, and return if the first is less than the second
 *   =a     return a new object that has the top value as a field
 * Fields are named a to h. A function returns the value on top. An error is a longjmp. */

#ifndef VM_H
#define VM_H

/* NOLINTBEGIN(modernize-use-using) */

#include <guardjit/c.h>

#include <setjmp.h>
#include <string.h>

enum { ARGUMENTS = 2, NAMES = 8, GLOBALS = 16, STACK_SIZE = 32, HEAP_SIZE = 512 };

/* A double, or else the address of a cell under a tag that makes it a NaN. */
typedef uint64_t Value;
#define CELL_TAG UINT64_C(0xFFFC000000000000)

/* An object or a hidden class. */
typedef struct Cell {
  unsigned serial;
  /* It is made when a fast path first asks for it, and moves with the object. */
  gj_watchpoint* watchpoint;
  /* It is zero in a class. */
  Value hidden_class;
  /* An object has its fields here. A class has, by name, the class that adding that field gives. */
  Value slots[NAMES];
  /* A class lists the fields of its objects here, in the order of their slots. */
  char names[NAMES + 1];
  struct Cell* moved_to;
} Cell;

static inline bool is_cell(Value value) { return value >= CELL_TAG; }
static inline Cell* as_cell(Value value) { return (Cell*)(uintptr_t)(value & ~CELL_TAG); }
static inline Value from_cell(Cell* cell) { return (uintptr_t)cell | CELL_TAG; }

static inline double as_number(Value value) {
  double number;
  memcpy(&number, &value, sizeof number);
  return number;
}

static inline Value from_number(double number) {
  /* Every NaN becomes this one, which cannot be taken for a cell. */
  Value value = UINT64_C(0x7FF8000000000000);
  if (number == number)
    memcpy(&value, &number, sizeof value);
  return value;
}

typedef struct Function {
  const char* program;
  gj_cache* cache;
  struct Function* next;
} Function;

typedef struct Recorder Recorder;

typedef struct Vm {
  /* The collector's roots are these, and the references in the caches of the functions. */
  Value globals[GLOBALS], stack[STACK_SIZE], empty_class;
  size_t depth;
  Function* functions;

  Cell spaces[2][HEAP_SIZE];
  Cell* heap;
  size_t used;
  unsigned serials, collections;

  /* These belong to the machine and not to a C frame, so a longjmp loses neither. */
  gj_hit* hit;
  Recorder* recorder;
  /* How many compiled traces have not been released. */
  int live_code;

  bool is_in_call;
  jmp_buf on_error;
  const char* error;
} Vm;

/* heap.c. What allocates may move every cell, so it takes its operands from the stack. */
void init_heap(Vm* vm);
void free_heap(Vm* vm);
void collect(Vm* vm);
void push_new_object(Vm* vm);
/* Pops a value, and stores it in the object that is then on top. */
void set_field(Vm* vm, char name);
/* Gives -1 if objects of the class have no such field. */
int slot_of(Value hidden_class, char name);
gj_show show_value;

/* interpreter.c */
Vm* new_vm(void);
void free_vm(Vm* vm);
/* The function lasts as long as the machine, and so must its program. */
Function* define(Vm* vm, const char* program, const gj_cache_options* options);
/* Gives null and sets `result`, or else gives the error. */
const char* call(Vm* vm, const Function* function, bool use_jit, Value x, Value y, Value* result);
/* Ends the call in progress. Outside a call, it ends the process. */
void fail(Vm* vm, const char* error);
void push(Vm* vm, Value value);
Value peek(Vm* vm, size_t below_top);
Value pop(Vm* vm);
/* Compiled code shares these two instructions. */
void calculate(Vm* vm, char op);
Value wrap(Vm* vm, char name);
/* These end the process after an error of guardjit's, and when memory runs out. */
gj_status require(gj_status status);
void* zeroed(size_t size);

/* recorder.c. The interpreter tells it of each instruction whose operands it has accepted. */
typedef struct Code Code;
void begin_recording(Vm* vm, const Function* function);
void record(Vm* vm, size_t position);
/* Adds the entry. */
void finish_recording(Vm* vm);
/* Frees the recorder, if there is one, whether or not it has finished. */
void end_recording(Vm* vm);
Value run_code(Vm* vm, const Code* code);
void release_code(void* vm, void* code);

/* host.c */
gj_host host_for(Vm* vm);

/* NOLINTEND(modernize-use-using) */

#endif
