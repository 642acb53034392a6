// Writes to a Net in every way that the promises allow, and frees and replaces its parts. After
// each step the fast paths must agree with the full check. ASan sees each load of the interpreted
// ones.

#include "net.h"

#include <gtest/gtest.h>

#include <random>

namespace guardjit::native {
namespace {

/// Breaks a guard if `spoil`. Otherwise it mends that, or else leaves an equal state behind.
using Mutation = void (*)(Net& net, int i, bool spoil);

template <class T>
T& rebuild_in_place(T& object) {
  std::destroy_at(&object);
  return *std::construct_at(&object);
}

void set_bias(const Value& tree, int i, bool spoil) { tree["layers"][i].set_attr("bias", !spoil); }

void replace_layer(const Value& tree, int i, bool spoil) {
  tree["layers"].set(i, spoil ? Value(i) : Net::make_layer());
}

template <class T>
void replace_last(std::vector<T>& items, bool spoil, T item) {
  items.resize(Net::kSize - 1);
  if (!spoil)
    items.push_back(std::move(item));
}

constexpr Mutation kMutations[] = {
    [](Net& net, int i, bool spoil) { edit(*net.blocks[i]).width = 64 + spoil; },
    [](Net& net, int i, bool spoil) { edit(*net.blocks[i]).leaf->name = spoil ? "lea" : "leaf"; },
    [](Net& net, int i, bool spoil) {
      edit(*net.blocks[i]).leaf = spoil ? nullptr : std::make_shared<Leaf>();
    },
    [](Net& net, int i, bool spoil) {
      edit(*net.blocks[i]).dims = spoil ? std::vector<int>() : Block().dims;
    },
    [](Net& net, int i, bool spoil) { net.blocks[i]->steps = spoil ? -1 : i; },
    [](Net& net, int i, bool spoil) { net.blocks[i] = spoil ? nullptr : net.make_block(); },
    [](Net& net, int i, bool spoil) {
      rebuild_in_place(*net.blocks[i]).peer = net.peer;
      net.blocks[i]->width += spoil;
    },
    [](Net& net, int i, bool spoil) {
      const auto other = net.make_block();
      other->leaf->number += spoil;
      *net.blocks[i] = *other;
    },
    [](Net& net, int i, bool spoil) {
      const Block taken = std::move(*net.blocks[i]);
      if (!spoil)
        *net.blocks[i] = std::move(*net.make_block());
    },
    [](Net& net, int, bool spoil) { replace_last(net.blocks, spoil, net.make_block()); },
    [](Net& net, int i, bool spoil) {
      net.blocks = std::vector(net.blocks);
      net.blocks[i]->steps = -spoil;
    },
    [](Net& net, int, bool spoil) {
      net.peer = spoil ? nullptr : std::make_shared<Leaf>();
      if (spoil)
        return;
      edit(net.inner.value).peer = net.peer;
      for (const auto& block : net.blocks)
        edit(*block).peer = net.peer;
    },
    [](Net& net, int i, bool spoil) { net.leaves[i]->scale = spoil ? 1 : 0.5F; },
    [](Net& net, int i, bool spoil) { rebuild_in_place(*net.leaves[i]).number += spoil; },
    [](Net& net, int i, bool spoil) { net.leaves[i] = spoil ? nullptr : std::make_shared<Leaf>(); },
    [](Net& net, int, bool spoil) { replace_last(net.leaves, spoil, std::make_shared<Leaf>()); },
    [](Net& net, int, bool spoil) { net.inner.edit() = spoil ? Block() : *net.make_block(); },
    [](Net& net, int, bool spoil) { edit(net.inner.value).dims[7] = 8 + spoil; },
    [](Net& net, int, bool spoil) { net.inner.value.steps = -spoil; },
    [](Net& net, int i, bool spoil) { set_bias(net.tree.edit(), i, spoil); },
    [](Net& net, int i, bool spoil) { set_bias(net.loose, i, spoil); },
    [](Net& net, int i, bool spoil) { replace_layer(net.tree.edit(), i, spoil); },
    [](Net& net, int i, bool spoil) { replace_layer(net.loose, i, spoil); },
    [](Net& net, int, bool spoil) { net.tree = {spoil ? Value() : Net::make_tree()}; },
    [](Net& net, int, bool spoil) { net.loose = spoil ? Value::dict() : Net::make_tree(); },
    [](Net& net, int, bool spoil) {
      net.loose.erase("mode");
      net.loose.set("mode", spoil ? "train" : "eval");
    },
    [](Net& net, int, bool spoil) { net.tree_key = spoil ? "other" : "mode"; },
    [](Net& net, int, bool spoil) { net.loose_key.edit() = spoil ? "other" : "mode"; },
    [](Net& net, int i, bool spoil) { rebuild_in_place(net).blocks[i]->width += spoil; },
};

class WatchFuzz : public ::testing::Test {
protected:
  ~WatchFuzz() override { orc::set_enabled(true); }

  /// A new checker each time, as one that has seen everything change watches nothing.
  void run_episode(unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<std::shared_ptr<const void>> retired;
    WatchedChecker checker(program_, host_.watch_factory(program_),
                           [&](auto garbage) { retired.push_back(std::move(garbage)); });
    Net nets[2];
    const auto check = [&](const Net& net, bool expected) {
      const auto roots = roots_of(net);
      ASSERT_EQ(bool(checker.full().check(roots.data())), expected);
      for (const auto& path : checker.fast_paths()) {
        const bool served = bool(path->check(roots.data()));
        ASSERT_TRUE(expected || !served);
        served_ += served;
      }
      ASSERT_EQ(bool(checker.check(roots.data())), expected);
      passes_ += expected;
      retired.clear();
    };

    // Few kinds, so that each comes again after the checker has learnt from it.
    const std::size_t kinds[] = {seed, random(), random()};
    for (int step = 0; step < 12 && !HasFailure(); ++step) {
      Net& net = nets[random() % 4 == 0];
      for (auto calls = 3 + random() % 24; calls > 0; --calls)
        check(net, true);
      orc::wait();
      const std::size_t kind = kinds[random() % 3] % std::size(kMutations);
      const int i = int(random() % Net::kSize);
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step << ", kind " << kind);
      if (random() % 2) {
        kMutations[kind](net, i, true);
        check(net, false);
      }
      kMutations[kind](net, i, false);
    }
  }

  /// Builds a fast path in small steps, and changes the net between two of them. Returns whether
  /// the build came to its end.
  bool build_while_changing(unsigned seed) {
    using Progress = ir::Specialization::Progress;
    std::minstd_rand random(seed);
    const auto mutate = [&](Net& net, std::size_t kind, auto while_spoilt) {
      const int i = int(random() % Net::kSize);
      kMutations[kind % std::size(kMutations)](net, i, true);
      while_spoilt();
      kMutations[kind % std::size(kMutations)](net, i, false);
    };
    Net net;
    const auto roots = roots_of(net);
    ir::Experience experience(program_);
    ir::Specialization build(program_, roots.data(), host_.watch_factory(program_), experience);
    const std::size_t size = program_.origins.size();
    Progress progress = build.advance(roots.data(), 1 + random() % size);
    mutate(net, seed, [] {});
    while (progress == Progress::Unfinished)
      progress = build.advance(roots.data(), 1 + random() % size);
    if (progress != Progress::Finished)
      return false;
    const ir::Residual path = build.take_residual();
    const ir::Interpreter fast(path.program);
    mutate(net, random() % 2 ? seed : random(),
           [&] { EXPECT_FALSE(fast.run(roots.data())) << "seed " << seed; });
    return true;
  }

  void run_episodes(unsigned count) {
    for (unsigned seed = 1; seed <= count && !HasFailure(); ++seed)
      run_episode(seed);
    EXPECT_GT(served_, passes_ / 2);
  }

private:
  const NativeHost host_ = NativeHost().argument<Net>("net");
  const ir::Program program_ = build_program(net_guards(), host_).value();
  std::size_t passes_ = 0, served_ = 0;
};

TEST_F(WatchFuzz, InterpretedFastPathsAgreeWithTheFullCheck) {
  orc::set_enabled(false);
  run_episodes(2 * std::size(kMutations));
}

TEST_F(WatchFuzz, PausedBuildsNoticeWhatHasChanged) {
  constexpr unsigned kBuilds = 16 * std::size(kMutations);
  unsigned finished = 0;
  for (unsigned seed = 1; seed <= kBuilds; ++seed)
    finished += build_while_changing(seed);
  EXPECT_GT(finished, kBuilds / 8);
  EXPECT_LT(finished, kBuilds * 7 / 8);
}

TEST_F(WatchFuzz, NativeFastPathsAgreeWithTheFullCheck) { run_episodes(2); }

} // namespace
} // namespace guardjit::native
