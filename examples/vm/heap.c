/* Objects, their hidden classes, and Cheney's copying collector. */

#include "vm.h"

#include <stdio.h>

static Value forward(Vm* vm, Value value) {
  if (!is_cell(value))
    return value;
  Cell* cell = as_cell(value);
  if (!cell->moved_to) {
    vm->heap[vm->used] = *cell;
    cell->moved_to = &vm->heap[vm->used++];
  }
  return from_cell(cell->moved_to);
}

static void forward_all(Vm* vm, Value* values, size_t count) {
  for (size_t i = 0; i < count; ++i)
    values[i] = forward(vm, values[i]);
}

static uint64_t forward_reference(void* vm, uint64_t word, uint64_t entry) {
  (void)entry;
  return forward(vm, word);
}

static void free_dead(Cell* space, size_t used) {
  for (size_t i = 0; i < used; ++i)
    if (!space[i].moved_to)
      gj_watchpoint_free(space[i].watchpoint);
  /* Whatever still read this space would find cells at an address that cannot be read. */
  memset(space, 0xFF, used * sizeof *space);
}

void collect(Vm* vm) {
  Cell* old = vm->heap;
  const size_t old_used = vm->used;
  vm->heap = vm->spaces[++vm->collections % 2];
  vm->used = 0;

  forward_all(vm, vm->globals, GLOBALS);
  forward_all(vm, vm->stack, vm->depth);
  forward_all(vm, &vm->empty_class, 1);

  for (const Function* function = vm->functions; function; function = function->next)
    require(gj_cache_update_references(function->cache, forward_reference, vm));

  for (size_t i = 0; i < vm->used; ++i) {
    forward_all(vm, &vm->heap[i].hidden_class, 1);
    forward_all(vm, vm->heap[i].slots, NAMES);
  }
  free_dead(old, old_used);
}

static Cell* allocate(Vm* vm) {
  if (vm->used == HEAP_SIZE)
    collect(vm);
  if (vm->used == HEAP_SIZE)
    fail(vm, "the heap is full");
  Cell* cell = &vm->heap[vm->used++];
  *cell = (Cell){.serial = vm->serials++};
  return cell;
}

void init_heap(Vm* vm) {
  vm->heap = vm->spaces[0];
  vm->empty_class = from_cell(allocate(vm));
}

void free_heap(Vm* vm) { free_dead(vm->heap, vm->used); }

void push_new_object(Vm* vm) {
  Cell* object = allocate(vm);
  object->hidden_class = vm->empty_class;
  push(vm, from_cell(object));
}

int slot_of(Value hidden_class, char name) {
  const char* names = as_cell(hidden_class)->names;
  const char* found = name ? strchr(names, name) : NULL;
  return found ? (int)(found - names) : -1;
}

/* The class that an object gets with a new field. `object` is a root, so it follows a move. */
static Value class_with(Vm* vm, const Value* object, char name) {
  const Value known = as_cell(as_cell(*object)->hidden_class)->slots[name - 'a'];
  if (is_cell(known))
    return known;
  Cell* added = allocate(vm);
  Cell* parent = as_cell(as_cell(*object)->hidden_class);
  memcpy(added->names, parent->names, sizeof added->names);
  added->names[strlen(added->names)] = name;
  return parent->slots[name - 'a'] = from_cell(added);
}

void set_field(Vm* vm, char name) {
  if (name < 'a' || name >= 'a' + NAMES)
    fail(vm, "a field must be named a to h");
  if (vm->depth < 2 || !is_cell(vm->stack[vm->depth - 2]))
    fail(vm, "only an object has fields");
  const Value* target = &vm->stack[vm->depth - 2];
  Value hidden_class = as_cell(*target)->hidden_class;
  if (slot_of(hidden_class, name) < 0)
    hidden_class = class_with(vm, target, name);

  Cell* object = as_cell(*target);
  gj_watchpoint_fire(object->watchpoint);
  object->hidden_class = hidden_class;
  object->slots[slot_of(hidden_class, name)] = pop(vm);
}

void show_value(uint64_t word, char* text, size_t size) {
  if (!is_cell(word))
    gj_show_float(word, text, size);
  else if (as_cell(word)->hidden_class)
    snprintf(text, size, "object %u", as_cell(word)->serial);
  else
    snprintf(text, size, "{%s}", as_cell(word)->names);
}
