/* Calls one function while its objects change and move, and says what the cache did each time. */

#include "vm.h"

#include <stdio.h>
#include <stdlib.h>

enum { POINT, SETTINGS };

static void set_number(Vm* vm, int global, char name, double number) {
  push(vm, vm->globals[global]);
  push(vm, from_number(number));
  set_field(vm, name);
  pop(vm);
}

static void show_call(Vm* vm, const Function* function, const char* title) {
  printf("%s\n", title);

  const Value roots[] = {vm->globals[POINT], vm->globals[SETTINGS]};
  char* why;
  require(gj_cache_explain(function->cache, roots, ARGUMENTS, GJ_TEXT, &why));
  printf("%s\n", why);
  free(why);

  Value result;
  const char* error = call(vm, function, true, roots[0], roots[1], &result);
  if (error)
    printf("error: %s\n\n", error);
  else
    printf("result: %g\n\n", as_number(result));
}

int main(void) {
  Vm* vm = new_vm();
  const Function* scale = define(vm, "x.a y.a! * x.b /", &(gj_cache_options){.name = "scale"});
  for (int global = POINT; global <= SETTINGS; ++global) {
    push_new_object(vm);
    vm->globals[global] = pop(vm);
  }
  set_number(vm, POINT, 'a', 3);
  set_number(vm, POINT, 'b', 2);
  set_number(vm, SETTINGS, 'a', 10);
  show_call(vm, scale, "# The first call");

  collect(vm);
  set_number(vm, POINT, 'a', 5);
  show_call(vm, scale, "# Every object and class has moved");

  set_number(vm, POINT, 'c', 0);
  set_number(vm, SETTINGS, 'a', 20);
  show_call(vm, scale, "# The point has a new field, and the factor has changed");

  set_number(vm, POINT, 'b', 0);
  show_call(vm, scale, "# Compiled code ends in a longjmp");

  require(gj_cache_clear(scale->cache));
  printf("Compiled code after a clear: %d, which the hit holds\n", vm->live_code);
  gj_hit_release(vm->hit);
  printf("After its release: %d\n", vm->live_code);
  free_vm(vm);
  return 0;
}
