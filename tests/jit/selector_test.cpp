#include "../guards/support.h"

#include <guardjit/selector.h>

#include <deque>
#include <random>

namespace guardjit::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;

class Entries {
public:
  void add(const GuardsSet& guards) {
    const Program& program = programs_.emplace_back(built(guards));
    entries_.push_back({&program, points_.emplace_back(find_switch_points(program))});
    selector_.reset();
  }

  /// Also expects that no entry which passes is left out.
  std::vector<std::uint32_t> candidates(const Node& first, const Node& second = {}) {
    if (!selector_)
      selector_.emplace(entries_, 3);
    auto roots = roots_of(&first, &second);
    const auto found = selector_->candidates(roots.data());
    EXPECT_TRUE(std::ranges::is_sorted(found));
    for (std::uint32_t i = 0; i < programs_.size(); ++i)
      EXPECT_TRUE(std::ranges::count(found, i) || !Interpreter(programs_[i]).run(roots.data()))
          << print(programs_[i], true);
    return {found.begin(), found.end()};
  }

private:
  std::deque<Program> programs_;
  std::deque<std::vector<SwitchPoint>> points_;
  std::vector<Selector::Entry> entries_;
  std::optional<Selector> selector_;
};

TEST(Selector, SwitchesOnWhatTellsEntriesApart) {
  Entries entries;
  for (int i = 0; i < 64; ++i)
    entries.add({{a, Equals{i / 8}}, {b, Equals{i % 8}}});
  entries.add({ShapeExpr(a) > 2});
  EXPECT_THAT(entries.candidates(Node::of(3), Node::of(5)), ElementsAre(29, 64));
  EXPECT_THAT(entries.candidates(Node::of(9), Node::of(5)), ElementsAre(64));
}

TEST(Selector, TellsApartReadsThatDifferOnlyInOwnedData) {
  Entries entries;
  for (int key = 0; key < 4; ++key)
    entries.add({{a, HasKey{key, key % 2 == 0}}});
  Node zero = Node::of(0);
  Node* items[] = {&zero};
  EXPECT_THAT(entries.candidates(Node::list(items)), ::testing::IsSupersetOf({0, 1, 3}));
}

TEST(Selector, KeepsABoundsCheckThatAnotherSourceMadeFirst) {
  Entries entries;
  for (int i = 0; i < 4; ++i)
    entries.add({{a.value_at(0), LengthIs{1}}, {a.item(0).item(0), Equals{i}}});
  EXPECT_EQ(entries.candidates(Node::list({})).size(), 4);
}

TEST(Selector, ProtectsEverySourceThatAProbeReads) {
  Entries entries;
  for (int sum = 0; sum < 4; ++sum)
    entries.add({{a, HostCheck{"sum", sum, {b.item(0)}}}});
  EXPECT_EQ(entries.candidates(Node::of(1), Node::list({})).size(), 4);
  Node two = Node::of(2);
  Node* items[] = {&two};
  EXPECT_THAT(entries.candidates(Node::of(1), Node::list(items)), ElementsAre(3));
}

TEST(Selector, LeavesOutNoEntryThatPasses) {
  const Source sources[] = {a, b, a.item(0), a.value_at(0), a.item(1), a.item(0).item(0)};
  std::size_t narrowed = 0;
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const auto small = [&] { return std::int64_t(random() % 3); };
    const auto source = [&] { return sources[random() % std::size(sources)]; };
    Entries entries;
    for (int i = 0; i < 12; ++i) {
      GuardsSet guards;
      for (auto count = small(); count >= 0; --count) {
        const Predicate choices[] = {Equals{small()}, Equals{small()}, LengthIs{small()},
                                     HasKey{small(), small() != 0},
                                     HostCheck{"sum", small(), {source()}}};
        const Source subject = source();
        guards.add(subject, choices[random() % std::size(choices)]);
      }
      entries.add(guards);
    }
    for (int run = 0; run < 30; ++run) {
      // Each list holds the nodes that follow it.
      std::array<Node, 6> nodes;
      std::array<Node*, 6> links{};
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        links[i] = &nodes[i];
        const auto number = small();
        if (i < 3 && random() % 3)
          nodes[i] = number ? Node::list({&links[i + 1], std::size_t(number)}) : Node::list({});
        else
          nodes[i] = Node::of(number);
      }
      narrowed += entries.candidates(nodes[0], nodes[5]).size() < 12;
    }
  }
  EXPECT_GT(narrowed, 200);
}

} // namespace
} // namespace guardjit::testing
