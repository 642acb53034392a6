// Each group is lowered with a set of its own, which has no guard of a later group: a host that
// took a hint from one would check it early, and leave by the wrong side exit.

#include <guardjit/side_exits.h>

#include "ir/approach.h"
#include "ir/groups.h"
#include "ir/tier.h"
#include "lower.h"

namespace guardjit {

class GroupLowering {
public:
  explicit GroupLowering(const Host& host) : host_(host) {}

  /// Throws Error.
  void add(const GuardsSet& group) {
    const std::size_t first_guard = guards_.size(), begin = out_.code().instructions.size();
    const GuardsSet& all = *sets_.emplace_back(with_hints(group));
    for (const std::size_t i : lowering_order(group))
      if (!proved_.contains(group[i]))
        lower_guard(all[i], first_guard + i, all, host_, out_);

    guards_.insert(guards_.end(), group.begin(), group.end());
    side_exits_.groups_.resize(guards_.size(), std::uint32_t(sets_.size() - 1));
    // Host code may undo what was proved, and a store must be made each time that it is asked for.
    if (tier_of(out_.code(), begin, out_.code().instructions.size(), false) == ir::Tier::Plain)
      proved_.update(group);
    else
      proved_ = {};
  }

  /// Throws Error.
  GroupedProgram finish() && {
    ir::Program program = finish_lowering(std::move(out_), std::move(guards_)).value();
    // Hosts may have pointed the pool at the constants of these guards.
    program.owned.insert(program.owned.end(), sets_.begin(), sets_.end());
    const ir::Groups groups = {side_exits_.groups_};
    ir::optimize(program, {}, groups);
    for (std::size_t group = 0; group < sets_.size(); ++group) {
      const auto end = std::ranges::partition_point(
          program.origins, [&](const ir::Origin& origin) { return groups.of(origin) <= group; });
      side_exits_.ends_.push_back(std::size_t(end - program.origins.begin()));
    }
    return {std::move(program), std::move(side_exits_)};
  }

private:
  /// The group's guards, and then those proved so far that tell how its sources lie in memory.
  std::shared_ptr<const GuardsSet> with_hints(const GuardsSet& group) const {
    const auto tells_layout = []<class P>(const P&) {
      return AnyOf<P, TypeIs, IdIs, LengthIs, KeysAre, TensorMatch>;
    };
    ir::Approach approach;
    for (const Guard& guard : group)
      for (const Source& source : guard.sources())
        approach.add(source);
    auto all = std::make_shared<GuardsSet>(group);
    for (const Source& source : approach.sources())
      for (const Guard* guard : proved_.on(source))
        if (std::visit(tells_layout, guard->predicate()))
          all->add(*guard, {});
    return all;
  }

  const Host& host_;
  ir::Builder out_;
  std::vector<Guard> guards_;
  std::vector<std::shared_ptr<const GuardsSet>> sets_;
  /// The guards that are known to hold where the next group begins.
  GuardsSet proved_;
  SideExits side_exits_;
};

std::optional<std::size_t> SideExits::taken(ir::Verdict verdict) const {
  if (verdict)
    return std::nullopt;
  return std::ranges::upper_bound(ends_, std::size_t(verdict.failed_at())) - ends_.begin();
}

Result<GroupedProgram> build_grouped_program(std::span<const GuardsSet> groups, const Host& host) {
  try {
    GroupLowering lowering(host);
    for (const GuardsSet& group : groups)
      lowering.add(group);
    return std::move(lowering).finish();
  } catch (const Error& error) {
    return error;
  }
}

} // namespace guardjit
