/* Calls random functions through the JIT and in the interpreter, between random writes and
 * collections. The two must always agree. usage: random_test [FIRST_SEED [SEEDS]] */

#include "vm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 5, STEPS = 1500, PROGRAM_SIZE = 2048 };
/* The globals hold the objects, and then the results of the two engines. */
enum { OBJECTS = 8, EXPECTED = OBJECTS, FOUND };

/* What the seeds have met between them. A test that met none of one kind has not tested it. */
static struct {
  uint64_t hits, compiles, evictions, refusals, fast_paths, native_entries;
  uint64_t errors_in_code, errors_in_traces, moves_in_code, moves_in_traces;
} met;

static uint64_t state;

static unsigned below(unsigned bound) {
  state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (unsigned)(state >> 33) % bound;
}

/* Nearly always, the fields a and b hold objects, and c and d hold numbers. */
static char object_name(void) { return (char)('a' + below(2)); }
static char number_name(void) { return (char)('c' + below(2)); }

static char* write_object(char* at) {
  *at++ = below(4) ? 'x' : 'y';
  for (unsigned steps = below(4); steps > 0; --steps) {
    if (below(8) == 0)
      *at++ = '!';
    at += sprintf(at, ".%c", object_name());
  }
  return at;
}

static char* write_number(char* at) {
  if (below(8) == 0)
    return at + sprintf(at, "%u", 1 + below(9));
  at = write_object(at);
  at += sprintf(at, ".%c", number_name());
  if (below(4) == 0)
    *at++ = '!';
  return at;
}

static char* write_term(char* at) {
  at = write_number(at);
  if (below(2)) {
    at = write_number(at);
    *at++ = "+*/"[below(3)];
  }
  return at;
}

/* Only a long program has enough guards to get a fast path. */
static void write_program(char* at, unsigned terms) {
  for (at = write_term(at); terms > 0; --terms) {
    at = write_term(at);
    *at++ = '+';
    if (below(8) == 0) {
      at = write_term(write_term(at));
      *at++ = '?';
    }
  }
  if (below(3) == 0) {
    at = write_object(at);
    *at++ = '!';
  }
  sprintf(at, "%s", below(2) ? "=e" : "");
}

static Value any_number(void) {
  static const double kRare[] = {0.0, 0.0, -0.0, -1, 1e308, INFINITY, NAN};
  return from_number(below(6) ? 1 + below(3) : kRare[below(sizeof kRare / sizeof *kRare)]);
}

static Value any_object(const Vm* vm) { return vm->globals[below(OBJECTS)]; }

static void write_field(Vm* vm, char name, bool is_usual) {
  push(vm, (name < 'c') == is_usual ? any_object(vm) : any_number());
  set_field(vm, name);
}

/* The order of the fields differs, and so does the class. Rarely, one field is missing. */
static void replace_object(Vm* vm, unsigned global) {
  push_new_object(vm);
  vm->globals[global] = peek(vm, 0);
  const unsigned first = below(2), count = below(40) ? 4 : 3;
  for (unsigned i = 0; i < count; ++i)
    write_field(vm, (char)('a' + (first + i) % 4), true);
  pop(vm);
}

static void change_something(Vm* vm, const Function* function) {
  const unsigned choice = below(20);
  if (choice < 12) {
    const char name = (char)('a' + below(below(10) ? 4 : 5));
    push(vm, any_object(vm));
    write_field(vm, name, below(30) != 0);
    pop(vm);
  } else if (choice < 15) {
    replace_object(vm, below(OBJECTS));
  } else if (choice < 17) {
    collect(vm);
  } else if (choice < 19) {
    /* With the heap full, the next allocation collects, which may be in the middle of a call. */
    while (vm->used < HEAP_SIZE) {
      push_new_object(vm);
      pop(vm);
    }
  } else if (below(4) == 0) {
    require(gj_cache_clear(function->cache));
  }
}

/* Each engine makes its own new object, if the program returns one. */
static bool is_same_result(const char* program, Value a, Value b) {
  if (a == b || !strchr(program, '=') || !is_cell(a) || !is_cell(b))
    return a == b;
  return as_cell(a)->hidden_class == as_cell(b)->hidden_class &&
         as_cell(a)->slots[0] == as_cell(b)->slots[0];
}

static gj_stats stats_of(const Function* function) {
  gj_stats stats;
  require(gj_cache_stats(function->cache, &stats));
  return stats;
}

static bool engines_agree(Vm* vm, const Function* function, unsigned x, unsigned y) {
  Value* globals = vm->globals;
  const gj_stats before = stats_of(function);
  const unsigned collections = vm->collections;
  const char* found = call(vm, function, true, globals[x], globals[y], &globals[FOUND]);

  const gj_stats after = stats_of(function);
  const bool is_hit = after.hits != before.hits, has_moved = vm->collections != collections;
  met.errors_in_code += found && is_hit;
  met.errors_in_traces += found && !is_hit;
  met.moves_in_code += has_moved && is_hit;
  met.moves_in_traces += has_moved && after.compiles != before.compiles;
  met.fast_paths += is_hit && before.fast_paths != 0;
  met.native_entries += is_hit && before.native_entries != 0;

  const char* expected = call(vm, function, false, globals[x], globals[y], &globals[EXPECTED]);
  if (expected || found)
    return expected && found && strcmp(expected, found) == 0;
  return is_same_result(function->program, globals[EXPECTED], globals[FOUND]);
}

static bool run_steps(Vm* vm, Function* const* functions, bool is_native) {
  unsigned x = 0, y = 1;
  for (unsigned step = 0; step < STEPS; ++step) {
    const Function* function = functions[below(FUNCTIONS)];
    /* Calm stretches let fast paths form, so that the next change has some to end. */
    if (below(step / 100 % 2 ? 4 : 25) == 0)
      change_something(vm, function);
    if (below(200) == 0)
      x = below(OBJECTS);
    if (below(200) == 0)
      y = below(OBJECTS);
    if (is_native && step % 250 == 50)
      require(gj_native_code_wait());
    if (!engines_agree(vm, function, x, y)) {
      fprintf(stderr, "the engines differ at step %u, on %s\n", step, function->program);
      return false;
    }
  }
  return true;
}

static bool run_seed(unsigned long seed) {
  static const char kOftenFails[] = "1 x.c y.c * x.d * y.d * / x.a! =e";
  static char programs[FUNCTIONS][PROGRAM_SIZE];
  /* LLVM takes most of the time, and sanitizers see only the interpreted checks. */
  const bool is_native = seed % 16 == 0;
  require(gj_native_code_enable(is_native));
  state = seed;
  Vm* vm = new_vm();
  /* The first objects refer to globals that are not set yet, so all are made a few times. */
  for (unsigned i = 0; i < 4 * OBJECTS; ++i)
    replace_object(vm, i % OBJECTS);
  for (unsigned i = 0; i < 2 * OBJECTS; ++i) {
    push(vm, vm->globals[i / 2]);
    write_field(vm, (char)('a' + i % 2), true);
    pop(vm);
  }

  Function* functions[FUNCTIONS];
  for (unsigned i = 0; i < FUNCTIONS; ++i) {
    write_program(programs[i], i % 2 ? 12 : below(3));
    functions[i] = define(vm, i == 0 ? kOftenFails : programs[i],
                          &(gj_cache_options){.budget_entries = i == 1 ? 0 : 6});
  }
  bool is_right = run_steps(vm, functions, is_native);

  for (unsigned i = 0; i < FUNCTIONS; ++i) {
    const gj_stats stats = stats_of(functions[i]);
    met.hits += stats.hits;
    met.compiles += stats.compiles;
    met.evictions += stats.evictions;
    met.refusals += stats.calls_past_limit;
    require(gj_cache_clear(functions[i]->cache));
  }
  gj_hit_release(vm->hit);
  if (vm->live_code != 0) {
    fprintf(stderr, "%d compiled traces were never released\n", vm->live_code);
    is_right = false;
  }
  free_vm(vm);
  return is_right;
}

static bool report(const char* what, uint64_t count) {
  printf("%8lu %s\n", (unsigned long)count, what);
  return count != 0;
}

int main(int argc, char** argv) {
  const unsigned long first = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
  const unsigned long seeds = argc > 2 ? strtoul(argv[2], NULL, 10) : 16;
  for (unsigned long seed = first; seed < first + seeds; ++seed) {
    if (!run_seed(seed)) {
      fprintf(stderr, "seed %lu failed\n", seed);
      return EXIT_FAILURE;
    }
  }
  /* A build without LLVM has none. */
  report("hits with native checks", met.native_entries);
  bool has_met_all = report("hits", met.hits);
  has_met_all &= report("hits with fast paths", met.fast_paths);
  has_met_all &= report("compiles", met.compiles);
  has_met_all &= report("evictions", met.evictions);
  has_met_all &= report("calls past the limit", met.refusals);
  has_met_all &= report("longjmps from compiled code", met.errors_in_code);
  has_met_all &= report("longjmps from the interpreter", met.errors_in_traces);
  has_met_all &= report("collections in compiled code", met.moves_in_code);
  has_met_all &= report("collections while recording", met.moves_in_traces);
  return has_met_all ? EXIT_SUCCESS : EXIT_FAILURE;
}
