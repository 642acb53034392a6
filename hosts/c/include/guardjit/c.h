/* guardjit from C99: guards, a host that lowers them, and a code cache. Link libguardjit.so.
 *
 * A call that can fail gives a gj_status, or else a null handle, and leaves a message for
 * gj_last_error(). A trace and a builder also remember their first failure, and then give no entry.
 * So their calls can be nested without a test, and a guard is never lost unnoticed.
 *
 * Structs that are passed in are copied, with their strings. Zero is the default for every field.
 * The library never calls your compiler or its code, so both may longjmp. A callback may not. */

#ifndef GUARDJIT_C_H
#define GUARDJIT_C_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* -- Statuses ---------------------------------------------------------------------------------- */

typedef int gj_status;
enum {
  GJ_OK = 0,
  /* No entry fits the call, and the cache has room for one. */
  GJ_MISS = 1,
  /* No entry fits the call, and the recompile limit is reached. */
  GJ_FULL = 2,
  /* The errors are negative. */
  GJ_BAD_ARGUMENT = -1,
  GJ_NO_MEMORY = -2,
  /* Guards that cannot be lowered, that fail on their own call, or that read a root it lacks. */
  GJ_FAILED = -3
};

/* The message of this thread's latest error. It lasts until the next one, and is never null. */
const char* gj_last_error(void);

/* -- Handles ----------------------------------------------------------------------------------- */

/* The entries of one function. Any number of threads may use it at once. */
typedef struct gj_cache gj_cache;
/* Keeps the artifact of one entry alive. One thread at a time may use it. */
typedef struct gj_hit gj_hit;
/* The guards of an entry that is being compiled. One thread at a time may use it. */
typedef struct gj_trace gj_trace;
/* A path to a value, and an expression on numbers. They last as long as the trace or the callback
 * that gave them. */
typedef struct gj_source gj_source;
typedef struct gj_expr gj_expr;
/* Takes the check of one guard. It lasts as long as the callback that is given it. */
typedef struct gj_builder gj_builder;
/* Stands for the fields of an object. Any thread may fire it. */
typedef struct gj_watchpoint gj_watchpoint;

/* -- Constants --------------------------------------------------------------------------------- */

typedef int gj_kind;
enum { GJ_NONE, GJ_BOOL, GJ_INT, GJ_FLOAT, GJ_STRING, GJ_REFERENCE };

typedef struct gj_constant {
  gj_kind kind;
  union {
    /* Also of a GJ_BOOL. */
    int64_t integer;
    double number;
    /* A string that the library gives out is followed by a zero byte. */
    struct {
      const char* bytes;
      size_t size;
    } string;
    /* Your word for an object, with any tag. gj_cache_update_references() keeps it up to date. */
    uint64_t reference;
  } as;
} gj_constant;

gj_constant gj_bool(bool value);
gj_constant gj_int(int64_t value);
gj_constant gj_float(double value);
gj_constant gj_string(const char* text);
gj_constant gj_reference(uint64_t word);

/* Writes a word as text for an explanation, as snprintf would. A process may have 64 of these. */
typedef void gj_show(uint64_t word, char* text, size_t size);
gj_show gj_show_int, gj_show_float, gj_show_address;

/* -- Sources ----------------------------------------------------------------------------------- */

typedef int gj_access;
enum {
  /* These are roots. They have no base, and their key is a name. */
  GJ_LOCAL,
  GJ_GLOBAL,
  GJ_STATE,
  /* Its key is a name. */
  GJ_ATTR,
  /* Its key is any constant, or else it has a key source. */
  GJ_ITEM,
  /* Their key is a position among a table's keys or values, or a dimension. */
  GJ_KEY_AT,
  GJ_VALUE_AT,
  GJ_SIZE,
  GJ_STRIDE,
  /* These have no key. */
  GJ_TYPE_OF,
  GJ_REFERENT
};

/* The last step of a source. */
typedef struct gj_step {
  gj_access access;
  const gj_source* base;
  gj_constant key;
  const gj_source* key_source;
} gj_step;

const gj_source* gj_trace_source(gj_trace* trace, const gj_step* step);
const gj_source* gj_local(gj_trace* trace, const char* name);
const gj_source* gj_attr(gj_trace* trace, const gj_source* base, const char* name);
const gj_source* gj_item(gj_trace* trace, const gj_source* base, gj_constant key);
gj_status gj_source_step(const gj_source* source, gj_step* step);

/* -- Guards ------------------------------------------------------------------------------------ */

/* A predicate takes only the fields that are named beside it. Your host gives it its meaning. */
typedef int gj_predicate;
enum {
  GJ_TYPE_IS,          /* value */
  GJ_ID_IS,            /* value */
  GJ_EQUALS,           /* value */
  GJ_STATE_IS,         /* value */
  GJ_LENGTH_IS,        /* value, an integer */
  GJ_IS_NONE,          /* negated */
  GJ_IS_ALIVE,         /* nothing */
  GJ_HAS_ATTR,         /* name, negated */
  GJ_HAS_KEY,          /* value, negated */
  GJ_NO_ALIASING,      /* others */
  GJ_DUPLICATE_INPUTS, /* others, exactly one */
  GJ_HOST_CHECK        /* name, value, others */
};

typedef struct gj_guard {
  const gj_source* source;
  gj_predicate predicate;
  gj_constant value;
  bool negated;
  const char* name;
  const gj_source* const* others;
  size_t other_count;
} gj_guard;

/* Expressions have Python's rounding, and a guard fails where Python would raise or overflow 64
 * bits. `type` is GJ_BOOL, GJ_INT or GJ_FLOAT. The operators are, by their number of operands:
 *   1: neg not abs tofloat floor ceil trunc round sqrt
 *   2: add sub mul div floordiv mod pow min max eq ne lt le gt ge and or
 *   3: where */
const gj_expr* gj_expr_constant(gj_trace* trace, gj_constant number);
const gj_expr* gj_expr_read(gj_trace* trace, const gj_source* source, gj_kind type);
const gj_expr* gj_expr1(gj_trace* trace, const char* op, const gj_expr* a);
const gj_expr* gj_expr2(gj_trace* trace, const char* op, const gj_expr* a, const gj_expr* b);
const gj_expr* gj_expr3(gj_trace* trace, const char* op, const gj_expr* a, const gj_expr* b,
                        const gj_expr* c);

/* -- Traces ------------------------------------------------------------------------------------ */

/* A trace holds no lock, so it may last as long as you like, and be freed at any point. */
gj_status gj_trace_new(gj_cache* cache, gj_trace** trace);
void gj_trace_free(gj_trace* trace);

gj_status gj_trace_guard(gj_trace* trace, const gj_guard* guard);
/* Adds a shape guard: the condition is defined and true. */
gj_status gj_trace_shape_guard(gj_trace* trace, const gj_expr* condition);
/* Says where the traced program is, for the explanations of later guards. */
gj_status gj_trace_locate(gj_trace* trace, const char* file, uint32_t line, const char* function);
/* Gives a place that holds this reference and follows its object, for the artifact to read. It
 * lasts until the trace is freed and the artifact is released. */
const uint64_t* gj_trace_reference(gj_trace* trace, uint64_t word);

/* -- Lowering ---------------------------------------------------------------------------------- */

/* A value of the check IR. It is good only for the builder that gave it, and is zero on failure. */
typedef struct gj_value {
  uint64_t id;
} gj_value;

/* What an exit compares. With `show`, a failure reads "expected NAME 3, found 4". Without it, the
 * name is the whole message. */
typedef struct gj_aspect {
  const char* name;
  gj_show* show;
  /* The exit is taken when the blamed source leads to no value. */
  bool is_missing;
} gj_aspect;

typedef int gj_effect;
enum {
  /* It may change or free what was read before it, so none of that is used after it. An address
   * that it gives must stay good until the check ends. It must not move objects. */
  GJ_RUNS,
  /* It reads memory. */
  GJ_READS,
  /* It depends on its arguments alone. */
  GJ_PURE
};

/* A function that checks may call. Within one check, equal arguments must give equal results. */
typedef struct gj_function {
  const char* name;
  /* It gets zero for the arguments that it does not take, and a float as its bits. */
  uint64_t (*entry)(uint64_t a, uint64_t b, uint64_t c);
  /* GJ_INT, GJ_FLOAT, or GJ_REFERENCE for an address. */
  gj_kind result;
  gj_effect effect;
} gj_function;

/* The roots of the call that is being compiled. What you learn from them is only a hint: emit a
 * check for it. */
const uint64_t* gj_current_roots(gj_builder* out, size_t* count);

/* A root as an address, and as an integer. */
gj_value gj_root(gj_builder* out, size_t index);
gj_value gj_root_bits(gj_builder* out, size_t index);
/* An integer that belongs to the form of the check, such as a tag or a mask. */
gj_value gj_literal(gj_builder* out, int64_t value);
/* An expected value of any type. Checks that differ only in these share their native code. */
gj_value gj_word(gj_builder* out, uint64_t bits);
/* An integer that follows the object which `word` refers to now. */
gj_value gj_load_reference(gj_builder* out, uint64_t word);

/* Ops have the names of the check IR's text form, such as "load.u32", "and" and "toaddress". */
gj_value gj_load(gj_builder* out, const char* op, gj_value address, int64_t offset);
gj_value gj_op1(gj_builder* out, const char* op, gj_value a);
gj_value gj_op2(gj_builder* out, const char* op, gj_value a, gj_value b);
gj_value gj_op3(gj_builder* out, const char* op, gj_value a, gj_value b, gj_value c);
gj_value gj_call(gj_builder* out, const gj_function* function, const gj_value* arguments,
                 size_t count);
/* Gives the same address. A fast path skips the loads from it if the object has a watchpoint. */
gj_value gj_watched(gj_builder* out, gj_value address);

/* Later exits are about this source. An exit that protects a read must blame the source of that
 * read, or one of its bases. */
gj_status gj_blame(gj_builder* out, const gj_source* source);
/* Exit unless the words are equal, if the word is zero, and unless the addresses all differ.
 * `aspect` may be null. */
gj_status gj_expect(gj_builder* out, gj_value found, gj_value expected, const gj_aspect* aspect);
gj_status gj_require(gj_builder* out, gj_value word, const gj_aspect* aspect);
gj_status gj_require_distinct(gj_builder* out, const gj_value* addresses, size_t count);
/* Says that the guard needs no check. Otherwise, one that has no exit is refused. */
gj_status gj_always_true(gj_builder* out);
/* Says why the guard cannot be checked, so that gj_cache_add() fails. Gives the zero value. */
gj_value gj_refuse(gj_builder* out, const char* why);

/* -- Watchpoints ------------------------------------------------------------------------------- */

gj_status gj_watchpoint_new(gj_watchpoint** point);
/* Call it before or with any write to what checks load from the object. Null is ignored. */
void gj_watchpoint_fire(gj_watchpoint* point);
/* Fires it too. Call it before the object's memory is used again. */
void gj_watchpoint_free(gj_watchpoint* point);

/* -- Caches ------------------------------------------------------------------------------------ */

/* What knows how your values lie in memory. Only `lower` is required. */
typedef struct gj_host {
  /* The first argument of each callback. It must outlive the cache and every hit. */
  void* data;
  /* Lowers a guard as if it were alone: it starts at a root, and checks all that makes each load
   * safe. */
  void (*lower)(void* data, const gj_guard* guard, gj_builder* out);
  /* Gives the number that an expression reads, after a check that it has this type. */
  gj_value (*lower_number)(void* data, const gj_source* source, gj_kind type, gj_builder* out);
  /* Gives the watchpoint of an object that passed through gj_watched(), or null. A lookup calls it
   * while it builds a fast path. It must not collect garbage, or use the cache. */
  gj_watchpoint* (*watchpoint_of)(void* data, uint64_t address);
  /* Frees an artifact, on whichever thread is the last to let go of it. */
  void (*release)(void* data, void* artifact);
  /* Lets go of a global lock, calls `wait(argument)`, and takes the lock back. gj_cache_add() uses
   * it while another thread is adding to the same cache. */
  void (*while_waiting)(void* data, void (*wait)(void* argument), void* argument);
  /* Null shows references as addresses. */
  gj_show* show_reference;
} gj_host;

typedef struct gj_cache_options {
  const char* name;
  /* The most entries that a cache with no budget may have. Zero means 8. */
  size_t recompile_limit;
  /* Past either of these, the coldest entries are evicted. Zero sets no bound. */
  size_t budget_entries;
  size_t budget_bytes;
} gj_cache_options;

/* `options` may be null. */
gj_status gj_cache_new(const gj_host* host, const gj_cache_options* options, gj_cache** cache);
/* No other call may be using the cache. Its hits and traces may be freed later. */
void gj_cache_free(gj_cache* cache);

/* A hit holds one artifact, until it is used again, released or freed. It delays nothing else, so
 * a longjmp may pass over it. Give each call frame one, and use it again for each call. */
gj_status gj_hit_new(gj_hit** hit);
void gj_hit_release(gj_hit* hit);
void gj_hit_free(gj_hit* hit);
/* The number of the entry that it holds. */
gj_status gj_hit_entry(const gj_hit* hit, uint64_t* entry);

/* Gives GJ_OK with the artifact, which `hit` then holds. Otherwise it releases `hit`. It takes no
 * lock and allocates nothing, except to build a fast path or to ask for native code. */
gj_status gj_cache_lookup(gj_cache* cache, const uint64_t* roots, size_t root_count, gj_hit* hit,
                          void** artifact);

/* Lowers the trace's guards, which must pass on `roots`, and adds an entry. `artifact_bytes` counts
 * towards the budget. The cache owns the artifact whatever the outcome, and releases it at once
 * after an error, at GJ_FULL, or if another entry has come to fit the call. Look the call up again
 * to run it. A trace can be added once, and must still be freed. */
gj_status gj_cache_add(gj_cache* cache, gj_trace* trace, const uint64_t* roots, size_t root_count,
                       void* artifact, size_t artifact_bytes);

/* Gives GJ_MISS if there is no such entry. */
gj_status gj_cache_invalidate(gj_cache* cache, uint64_t entry);
gj_status gj_cache_clear(gj_cache* cache);

/* Both go through the references of the entries and traces of a cache, and those of artifacts that
 * hits still hold. `entry` is GJ_NO_ENTRY for a trace, and may be for an entry that is removed.
 * Update every cache whenever objects have moved, while no other thread is running in it. After an
 * error, the cache may hold old addresses, so free it. */
#define GJ_NO_ENTRY UINT64_MAX
gj_status gj_cache_visit_references(gj_cache* cache,
                                    void (*visit)(void* data, uint64_t word, uint64_t entry),
                                    void* data);
gj_status gj_cache_update_references(gj_cache* cache,
                                     uint64_t (*moved)(void* data, uint64_t word, uint64_t entry),
                                     void* data);

/* -- Explanations and counts ------------------------------------------------------------------- */

typedef int gj_format;
enum { GJ_TEXT, GJ_JSON };

/* Says whether a lookup would hit, or else gives every cause of its miss. The caller passes the
 * text to free(). */
gj_status gj_cache_explain(gj_cache* cache, const uint64_t* roots, size_t root_count,
                           gj_format format, char** text);

typedef struct gj_stats {
  uint64_t hits, misses, compiles, calls_past_limit, invalidations, evictions;
  size_t entries, bytes, native_entries, fast_paths;
} gj_stats;

typedef struct gj_entry_stats {
  uint64_t entry, hits;
  size_t bytes;
} gj_entry_stats;

gj_status gj_cache_stats(gj_cache* cache, gj_stats* stats);
/* Lists up to `capacity` entries, oldest first, and sets `count` to how many there are. */
gj_status gj_cache_entries(gj_cache* cache, gj_entry_stats* entries, size_t capacity,
                           size_t* count);

/* -- Native code ------------------------------------------------------------------------------- */

/* While this is off, new checks stay interpreted. */
gj_status gj_native_code_enable(bool enabled);
/* Blocks until every check is compiled, hot or not. */
gj_status gj_native_code_wait(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
