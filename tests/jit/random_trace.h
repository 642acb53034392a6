#pragma once

#include "../guards/support.h"

#include <guardjit/explain.h>

#include <random>

namespace guardjit::testing {

/// Checks every length that it is told of on the way to a source, as a host that takes hints must.
class HintTakingHost final : public NodeHost {
public:
  void lower(const Guard& guard, const GuardsSet& all, ir::Builder& out) const override {
    for (Source base = guard.source().base(); base; base = base.base())
      for (const Guard* hint : all.on(base))
        if (std::holds_alternative<LengthIs>(hint->predicate()))
          NodeHost::lower(*hint, all, out);
    NodeHost::lower(guard, all, out);
  }
};

/// Root `a` is a table in which each number is its column's, but for those that the seed damages.
/// Host code damages it further, so a check that runs it once too seldom goes another way.
class Table {
public:
  static constexpr int kRows = 40, kColumns = 6;

  explicit Table(std::size_t seed) : random_(seed) {
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < kColumns; ++column)
        cell_at_[row][column] = &(cells_[row][column] = Node::of(column));
      row_at_[row] = &(rows_[row] = Node::list(cell_at_[row]));
    }
    for (auto count = random_() % 3; count > 0; --count) {
      Node& row = rows_[random_() % kRows];
      const std::array words = {ir::to_word(&any_cell().kind), ir::to_word(&any_cell().value),
                                ir::to_word(&any_cell().value), ir::to_word(&row.count)};
      *ir::from_word<ir::Word*>(words[random_() % words.size()]) ^= 2;
    }
    host_code = [this] {
      any_cell().value ^= random_() % 2;
      std::swap(row_at_[random_() % kRows], row_at_[++host_runs % kRows]);
    };
  }
  Table(const Table&) = delete;
  ~Table() { host_code = {}; }

  Node& any_cell() { return cells_[random_() % kRows][random_() % kColumns]; }

  std::array<ir::Word, 4> roots = {ir::to_word(&top_)};
  std::size_t host_runs = 0;

private:
  std::mt19937_64 random_;
  Node cells_[kRows][kColumns], rows_[kRows];
  Node *cell_at_[kRows][kColumns], *row_at_[kRows];
  Node top_ = Node::list(row_at_);
};

/// Groups of guards that hold of a whole Table. They have guards of every sort, guards that come
/// again, like groups that make one loop, and a group that is a loop by itself.
inline std::vector<GuardsSet> random_groups(std::size_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Guard> earlier;
  const auto any_guard = [&]() -> Guard {
    const int row = int(random() % Table::kRows), column = int(random() % Table::kColumns);
    const Source list = a.item(row), cell = list.item(column);
    const ShapeExpr three = a.item(random() % Table::kRows).item(3);
    switch (random() % (earlier.empty() ? 7 : 12)) {
    case 0:
      return {cell, Equals{column}};
    case 1:
      return {list, LengthIs{Table::kColumns}};
    case 2:
      return (ShapeExpr(cell) + 2 * three - column) % (random() % 2 ? 2 : 3) == 0;
    case 3:
      return floor_div(ShapeExpr(cell) * three, 4) == column * 3 / 4;
    case 4:
      return {a.item(row % 2).attr("computed").item(column), Equals{column}};
    case 5:
      return {list, LengthIs{Table::kColumns}};
    case 6: {
      Sources others;
      for (int i = 1; i < 8; ++i)
        others.push_back(a.item((row + i) % Table::kRows));
      return {list, NoAliasing{others}};
    }
    default:
      return earlier[random() % earlier.size()];
    }
  };

  std::vector<GuardsSet> groups;
  for (int part = 0; part < 2; ++part) {
    for (int group = 0; group < 12; ++group) {
      GuardsSet& guards = groups.emplace_back();
      for (auto count = random() % 6; count > 0; --count)
        guards.add(earlier.emplace_back(any_guard()));
    }
    const int column = int(random() % Table::kColumns);
    groups.push_back({{a.attr("computed"), LengthIs{Table::kRows}}});
    for (int row = 0; row < Table::kRows / 2; ++row) {
      if (part == 0 || row == 0)
        groups.emplace_back();
      groups.back().add(earlier.emplace_back(a.item(row).item(column), Equals{column}));
    }
  }
  return groups;
}

/// What a grouped check must agree with.
class OneByOne {
public:
  explicit OneByOne(const std::vector<GuardsSet>& groups, bool optimises = true) {
    const HintTakingHost host;
    for (const GuardsSet& guards : groups)
      checks_.emplace_back(programs_.emplace_back(
          (optimises ? build_program(guards, host) : lower(guards, host)).value()));
  }

  bool passes(std::size_t group, const Table& table) const {
    return bool(checks_[group].run(table.roots.data()));
  }
  std::optional<std::size_t> first_to_fail(const Table& table) const {
    for (std::size_t group = 0; group < checks_.size(); ++group)
      if (!passes(group, table))
        return group;
    return std::nullopt;
  }

private:
  std::vector<ir::Program> programs_;
  std::vector<ir::Interpreter> checks_;
};

} // namespace guardjit::testing
