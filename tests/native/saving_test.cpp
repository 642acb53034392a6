// Each cache here stands for one process: it shares nothing with the others but the folder.

#include "../runtime/scratch_folder.h"

#include <guardjit/native/cache.h>
#include <guardjit/native/class.h>
#include <guardjit/trace/callable.h>

namespace guardjit::native {
namespace {

using ::testing::HasSubstr;

struct Narrow {
  std::int32_t size, other;
};
void describe(Fields<Narrow>& f) { f.add("size", &Narrow::size); }
struct Wide {
  std::int64_t other, size;
};
void describe(Fields<Wide>& f) { f.add("size", &Wide::size); }
struct Renamed {
  std::int32_t length;
};
void describe(Fields<Renamed>& f) { f.add("length", &Renamed::length); }

class SavedNative : public scratch::FolderTest {
protected:
  Saving<int> saving(const Names& names = {}) const {
    return {open(), [](int) { return ""; }, [](std::string_view) { return 0; }, names};
  }

  /// Makes the first call of a process, whose trace would guard x with the predicate.
  template <class T>
  SavingStats first_call(const T& x, const Predicate& predicate, const Names& names = {},
                         const char* argument = "x") const {
    Cache<int(const T&)> cache(argument, {}, {.name = "f"}, saving(names));
    EXPECT_TRUE(cache.lookup_or_compile(x, [&](TracingContext& trace) {
      trace.add_guard(Source::local(argument), predicate);
      return 0;
    }));
    return cache.stats().saving;
  }

  /// The same for a function of a global struct, whose type is no part of the cache's signature.
  template <class T>
  SavingStats first_call_with_global(const T& config, const char* field, int value) const {
    Cache<int()> cache(NativeHost().global("config", &config), {.name = "f"}, saving());
    EXPECT_TRUE(cache.lookup_or_compile([&](TracingContext& trace) {
      trace.add_guard(Source::global("config").attr(field), Equals{value});
      return 0;
    }));
    return cache.stats().saving;
  }

  SavingStats first_call_on(const std::shared_ptr<const Class>& type, Names names = {}) const {
    const Value object = Value::object(type, {});
    return first_call(object, same_type(object), names.add("type", type));
  }
};

TEST_F(SavedNative, FollowsAChangedLayout) {
  EXPECT_EQ(first_call_with_global(Narrow{3, 0}, "size", 3).saved, 1U);
  EXPECT_EQ(first_call_with_global(Wide{.other = 3, .size = 4}, "size", 4).loaded, 0U);
  EXPECT_EQ(first_call_with_global(Wide{.other = 0, .size = 3}, "size", 3).loaded, 1U);

  const SavingStats renamed = first_call_with_global(Renamed{3}, "length", 3);
  EXPECT_EQ(renamed.loaded, 0U);
  EXPECT_EQ(renamed.not_loaded, 2U);
  EXPECT_THAT(renamed.last_error, HasSubstr("expected a type that has G['config'].size"));
}

TEST_F(SavedNative, SharesNothingWithAnotherSignature) {
  EXPECT_EQ(first_call(std::int32_t(3), Equals{3}).saved, 1U);
  EXPECT_EQ(first_call(std::int64_t(3), Equals{3}).loaded, 0U);
  EXPECT_EQ(first_call(std::int32_t(3), Equals{3}, {}, "y").not_loaded, 0U);
  EXPECT_EQ(first_call(std::int32_t(3), Equals{3}).loaded, 1U);
}

TEST_F(SavedNative, LoadsAClassOnlyIfItsDefinitionIsTheSame) {
  const auto base = [](int limit) { return Class::make("Base", {}, {{"limit", limit}}); };
  const auto layer = [&] { return Class::make("Layer", {"w", "b"}, {{"scale", 2}}, {base(1)}); };
  EXPECT_EQ(first_call_on(layer()).saved, 1U);
  EXPECT_EQ(first_call_on(layer()).loaded, 1U);
  for (const auto& changed : {Class::make("Other", {"w", "b"}, {{"scale", 2}}, {base(1)}),
                              Class::make("Layer", {"b", "w"}, {{"scale", 2}}, {base(1)}),
                              Class::make("Layer", {"w", "b"}, {{"scale", 2.0}}, {base(1)}),
                              Class::make("Layer", {"w", "b"}, {{"scale", 2}}, {base(5)}),
                              Class::make("Layer", {"w", "b"}, {{"scale", 2}})}) {
    const SavingStats stats = first_call_on(changed);
    EXPECT_EQ(stats.loaded, 0U);
    EXPECT_EQ(stats.last_error, "type has changed since the entry was saved");
  }

  // The loaded guard is on the very class that has the name, and not on any that is like it.
  const Value twin = Value::object(layer(), {});
  EXPECT_EQ(first_call(twin, same_type(twin), Names().add("type", layer())).loaded, 0U);
}

TEST_F(SavedNative, LoadsAClassOnlyIfItHasTheSameNamedBases) {
  const auto base = Class::make("Base", {}), twin = Class::make("Base", {});
  const Names names = Names().add("base", base);
  EXPECT_EQ(first_call_on(Class::make("Layer", {}, {}, {base}), names).saved, 1U);
  EXPECT_EQ(first_call_on(Class::make("Layer", {}, {}, {base}), names).loaded, 1U);
  EXPECT_EQ(first_call_on(Class::make("Layer", {}, {}, {twin}), names).loaded, 0U);
}

TEST_F(SavedNative, NeedsNamesForTheMethodsOfAClass) {
  const auto with_method = [&](bool is_named) {
    const Constant method = trace::function("m", [](const trace::Var& x) { return x; }).constant();
    return first_call_on(Class::make("Layer", {}, {{"m", trace::Var(method)}}),
                         is_named ? Names().add("Layer.m", method) : Names());
  };
  EXPECT_EQ(with_method(false).not_saved, 1U);
  EXPECT_EQ(with_method(true).saved, 1U);
  EXPECT_EQ(with_method(true).loaded, 1U);
  EXPECT_EQ(with_method(false).loaded, 0U);
}

TEST_F(SavedNative, SavesNoEntryThatHoldsAnObjectWithoutAName) {
  const Value list = Value::list({}), object = Value::object(Class::make("Layer", {}), {});
  const auto shared = std::make_shared<int>();
  for (const SavingStats& stats :
       {first_call(list, same_object(list)), first_call(object, same_type(object)),
        first_call(shared, same_object(shared)),
        first_call(1, callback("odd", [](int x) { return x % 2 == 1; }))}) {
    EXPECT_EQ(stats.not_saved, 1U);
    EXPECT_THAT(stats.last_error, ::testing::AllOf(HasSubstr("L['x']"), HasSubstr("not among")));
  }
  EXPECT_TRUE(listed().empty());
}

TEST_F(SavedNative, PinsTheObjectThatHasTheNameNow) {
  const auto expect_pinned = [&](auto make) {
    const auto first = make(), second = make(), stranger = make();
    const auto call = [&](const auto& x, const auto& named) {
      return first_call(x, same_object(x), Names().add("table", same_object(named)));
    };
    EXPECT_EQ(call(first, first).saved, 1U);
    EXPECT_EQ(call(second, second).loaded, 1U);
    const SavingStats other = call(stranger, second);
    EXPECT_EQ(other.loaded, 0U);
    EXPECT_EQ(other.not_saved, 1U);
    EXPECT_EQ(first_call(first, same_object(first)).not_loaded, 1U);
  };
  expect_pinned([] { return Value::list({}); });
  expect_pinned([] { return std::make_shared<int>(); });
}

TEST_F(SavedNative, RunsTheCallbackThatHasTheNameNow) {
  const auto below = [&](int x, int limit) {
    const HostCheck check = callback("small", [limit](int found) { return found < limit; });
    return first_call(x, x < limit ? Predicate(check) : Equals{x}, Names().add(check));
  };
  EXPECT_EQ(below(1, 5).saved, 1U);
  EXPECT_EQ(below(2, 5).loaded, 1U);
  EXPECT_EQ(below(2, 2).loaded, 0U);
}

TEST(Names, AreOneToOne) {
  const auto shared = std::make_shared<int>();
  Names names = Names().add("a", same_object(shared));
  EXPECT_THROW(names.add("b", same_object(shared)), Error);
  EXPECT_THROW(names.add("a", Class::make("A", {})), Error);
  EXPECT_THROW(names.add("c", 3), Error);
}

} // namespace
} // namespace guardjit::native
