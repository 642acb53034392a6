#include "net.h"

#include <gtest/gtest.h>

#include <shared_mutex>
#include <thread>

namespace guardjit::native {
namespace {

class Watching : public ::testing::Test {
protected:
  Watching() { add_entry(cache, net_guards(), 0, net); }

  void warm_up(const Net& instance) {
    for (int call = 0; call < 16; ++call)
      ASSERT_TRUE(cache.lookup(instance));
  }

  /// Breaks the promise for a moment: only a check that skips the block still passes.
  bool skips(const Net& instance, Block& block) {
    const Patch unannounced(block.width, 0);
    return bool(cache.lookup(instance));
  }

  Net net;
  Cache<int(const Net&)> cache{"net"};
};

TEST_F(Watching, SkipsAStructUntilItsWatchpointFires) {
  Block& block = *net.blocks[2];
  EXPECT_FALSE(skips(net, block));
  warm_up(net);
  EXPECT_EQ(cache.stats().fast_paths, 1U);
  EXPECT_TRUE(skips(net, block));

  block.changed.fire();
  EXPECT_EQ(cache.stats().fast_paths, 0U);
  EXPECT_FALSE(skips(net, block));
  warm_up(net);
  EXPECT_TRUE(skips(net, block));
}

TEST_F(Watching, CopyingAStructFiresNothing) {
  warm_up(net);
  Block copy = *net.blocks[0];
  copy.changed.fire();
  copy = *net.blocks[1];
  EXPECT_EQ(cache.stats().fast_paths, 1U);
}

TEST_F(Watching, ChecksUnwatchedFieldsOnEveryCall) {
  warm_up(net);
  for (Block* block : {net.blocks[0].get(), &net.inner.value}) {
    for (block->steps = 100; block->steps >= -1; --block->steps)
      ASSERT_EQ(bool(cache.lookup(net)), block->steps >= 0);
    block->steps = 0;
    EXPECT_TRUE(skips(net, *block));
  }
}

TEST_F(Watching, AStructThatFiresOnEveryCallCostsTheRestNothing) {
  Block& hot = *net.blocks[0];
  for (int call = 0; call < 100; ++call) {
    edit(hot).leaf = std::make_shared<Leaf>();
    ASSERT_TRUE(cache.lookup(net));
  }
  edit(hot).leaf = std::make_shared<Leaf>();
  EXPECT_TRUE(cache.lookup(net));
  EXPECT_TRUE(skips(net, *net.blocks[1]));
  EXPECT_FALSE(skips(net, hot));
}

TEST_F(Watching, OneEntryIsFastForManyInstances) {
  std::vector<Net> nets(24);
  for (int round = 0; round < 4; ++round)
    for (const Net& instance : nets)
      ASSERT_TRUE(cache.lookup(instance));
  EXPECT_EQ(cache.stats().fast_paths, nets.size());

  edit(nets[3].inner.value).width = 1;
  for (const Net& instance : nets)
    EXPECT_EQ(skips(instance, *instance.blocks[0]), &instance != &nets[3]);
}

TEST_F(Watching, WatchpointsOutliveTheirSubscribers) {
  Cache<int(const Net&)> other("net");
  add_entry(other, net_guards(), 0, net);
  warm_up(net);
  for (int call = 0; call < 4; ++call)
    ASSERT_TRUE(other.lookup(net));
  cache.clear();
  EXPECT_EQ(other.stats().fast_paths, 1U);
  edit(net.inner.value).width = 1;
  EXPECT_FALSE(other.lookup(net));
}

TEST_F(Watching, ThreadsCheckWhileOthersFireWriteAndClear) {
  const GuardsSet guards = net_guards();
  std::shared_mutex writing;
  const auto look_up = [&] {
    for (int call = 0; call < 1500; ++call) {
      const std::shared_lock lock(writing);
      if (net.inner.value.width == 64)
        add_entry(cache, guards, 0, net);
      else
        ASSERT_FALSE(cache.lookup(net));
    }
  };
  const std::jthread disturber([&](const std::stop_token& stop) {
    for (int round = 1; !stop.stop_requested(); ++round) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      net.blocks[round % Net::kSize]->changed.fire();
      if (round % 64 == 0)
        cache.clear();
      const std::lock_guard lock(writing);
      edit(net.inner.value).width = 64 + (round % 8 == 0);
    }
  });
  const std::jthread readers[] = {std::jthread(look_up), std::jthread(look_up)};
}

struct Twice {
  Watchpoint first, second;
};

void describe(Fields<Twice>& fields) { fields.watch(&Twice::first).watch(&Twice::second); }

TEST(Description, HasAtMostOneWatchpoint) { EXPECT_THROW(layout_of<Twice>(), Error); }

TEST(Unwatched, GuardsNeverLearn) {
  GuardsSet guards;
  for (int i = 0; i < Net::kSize; ++i)
    guard_leaf(Source::local("net").attr("leaves").item(i), guards);
  const NativeHost host = NativeHost().argument<Net>("net");
  EXPECT_FALSE(host.watch_factory(build_program(guards, host).value()));
}

} // namespace
} // namespace guardjit::native
