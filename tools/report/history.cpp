#include "history.h"

#include "torch_hints.h"

#include <fmt/format.h>

#include <algorithm>

namespace guardjit::tools {

using namespace report;
using Outcome = Compile::Outcome;

namespace {

/// Dynamo's own default for the compiles of one frame.
constexpr std::size_t kMaxEntries = 256;

/// PyTorch shortens the paths in guards. One that is the end of a known path is that path.
void lengthen(Line& line, const Line& known) {
  if (line && known.file.ends_with("/" + line.file))
    line.file = known.file;
}

/// Whether a backend may compile a graph differently for it, though the graph prints the same.
bool reaches_backend(const Difference& difference) {
  switch (difference.kind) {
  case Kind::RequiresGrad:
  case Kind::DispatchKeys:
  case Kind::Aliasing:
  case Kind::Setting:
  case Kind::Shape:
    return true;
  case Kind::Type:
    return difference.expected == "Tensor" || difference.expected == "Parameter";
  case Kind::Float:
    return difference.is_exact_number;
  default:
    return difference.source == "backend";
  }
}

} // namespace

std::string History::earlier_with_graph(const FrameHistory& frame, const Attempt& attempt,
                                        std::span<const Comparison> comparisons) {
  // With neither guards nor a reason, anything may have changed.
  if (attempt.snapshot.expired() && attempt.reasons.empty())
    return "";
  for (const Entry& entry : frame.entries) {
    if (!attempt.graph || entry.graph != attempt.graph)
      continue;
    const auto compared = std::ranges::find(comparisons, entry.id, &Comparison::entry);
    if (compared != comparisons.end() &&
        std::ranges::none_of(compared->differences, reaches_backend))
      return entry.id;
  }
  return "";
}

Attempt& History::begin(const CompileId& id, double time) {
  FrameHistory& frame = frames_[id.frame()->id];
  end(frame);
  // After torch._dynamo.reset(), ids are given out again.
  if (id.frame()->compile < frame.next)
    retire(id.frame()->id, frame);
  collector_.reserve_compile();
  return frame.attempt.emplace(Attempt{id, {.id = id.text(), .start = time}});
}

Attempt* History::find(const CompileId& id) {
  const auto frame = frames_.find(id.frame()->id);
  if (frame == frames_.end() || !frame->second.attempt || frame->second.attempt->id != id)
    return nullptr;
  return &*frame->second.attempt;
}

Attempt& History::find_or_begin(const CompileId& id, double time) {
  Attempt* attempt = find(id);
  return attempt ? *attempt : begin(id, time);
}

CompileId History::next_id(const Line& definition) {
  const std::uint64_t unused = frames_.empty() ? 0 : frames_.rbegin()->first + 1;
  const std::uint64_t id =
      frame_defined_at_
          .try_emplace({definition.file, definition.number, definition.function}, unused)
          .first->second;
  FrameHistory& frame = frames_[id];
  end(frame);
  return {id, std::max<std::uint64_t>(frame.next, 1)};
}

void History::forget_nameless() {
  std::erase_if(frames_, [](const auto& item) {
    const auto& attempt = item.second.attempt;
    return attempt && !attempt->definition && attempt->id.frame()->compile == 0;
  });
}

void History::end(const CompileId& id) {
  if (find(id))
    end(frames_[id.frame()->id]);
}

void History::add_time(const CompileId& id, double seconds) {
  const auto frame = frames_.find(id.frame()->id);
  if (frame == frames_.end())
    return;
  std::vector<Compile>& compiles = frame->second.function.compiles;
  const std::uint64_t age = frame->second.next - id.frame()->compile;
  if (age >= 1 && age <= compiles.size())
    if (Compile& compile = compiles[compiles.size() - age];
        compile.seconds && compile.id == id.text())
      *compile.seconds += seconds;
}

/// An id tells of the compiles before it, which some logs do not mention.
void History::add_unlogged(FrameHistory& frame, const Attempt& attempt) {
  const auto [id, number] = *attempt.id.frame();
  for (std::uint64_t i = frame.next; i < number && number <= kMaxEntries; ++i) {
    Compile compile{.id = CompileId(id, i).text(), .start = attempt.compile.start};
    if (i > 0) {
      const MissedEntry before{CompileId(id, i - 1).text(), nullptr, nullptr};
      compile.explanation =
          analyze(attempt.definition.function, compare({&before, 1}, nullptr, {}));
    }
    collector_.admit(compile);
    frame.entries.push_back({compile.id, {}, {}});
    frame.function.compiles.push_back(std::move(compile));
    ++frame.function.entries;
  }
  frame.next = number + 1;
}

void History::end(FrameHistory& frame) {
  if (!frame.attempt)
    return;
  Attempt attempt = *std::exchange(frame.attempt, std::nullopt);
  collector_.release_compile();
  Function& function = frame.function;
  if (!attempt.definition.function.empty())
    function.definition = attempt.definition;
  add_unlogged(frame, attempt);

  // Reasons without ids are in the order of the cache, which mostly has the newest entry first.
  const auto [frame_id, number] = *attempt.id.frame();
  const bool lists_entries = !attempt.reasons.empty() && !attempt.reasons[0].entry.empty();
  const auto id_before = [&](std::uint64_t age) {
    return CompileId(frame_id, number - std::min(age, number)).text();
  };
  for (std::size_t i = 0; i < attempt.reasons.size(); ++i)
    if (attempt.reasons[i].entry.empty())
      attempt.reasons[i].entry = id_before(i + 1);

  // The reasons, where there are any, tell which entries the cache still has.
  std::vector<MissedEntry> missed;
  for (const Reason& reason : attempt.reasons) {
    const auto entry = std::ranges::find(frame.entries, reason.entry, &Entry::id);
    missed.push_back(
        {reason.entry, entry == frame.entries.end() ? nullptr : entry->snapshot.lock(), &reason});
  }
  std::ranges::sort(missed, {}, [](const MissedEntry& each) {
    return std::pair(each.id.size(), std::string_view(each.id));
  });
  // A damaged log may name one entry many times. Its tree is compared once.
  for (std::size_t i = 1; i < missed.size(); ++i)
    if (missed[i].id == missed[i - 1].id)
      missed[i].snapshot = nullptr;
  if (missed.empty())
    for (const Entry& entry : frame.entries)
      missed.push_back({entry.id, entry.snapshot.lock(), nullptr});
  if (missed.empty() && attempt.is_announced)
    missed.push_back({id_before(1), nullptr, nullptr});

  const auto snapshot = attempt.snapshot.lock();
  std::vector<Comparison> comparisons = compare(missed, snapshot.get(), attempt.inputs);
  Compile& compile = attempt.compile;
  Line call_site = std::move(compile.explanation.call_site);
  // Compiled autograd makes its own inputs, so the user could follow no hint.
  const bool is_users = !attempt.id.autograd_id();
  compile.explanation = analyze(function.definition.function, comparisons,
                                is_users ? torch_hint : nullptr, is_users ? torch_cure : nullptr);
  if (compile.outcome == Outcome::Compiled)
    compile.same_graph_as = earlier_with_graph(frame, attempt, comparisons);
  compile.explanation.call_site = std::move(call_site);
  for (Cause& cause : compile.explanation.causes) {
    lengthen(cause.line, function.definition);
    lengthen(cause.line, compile.explanation.call_site);
  }
  if (snapshot && collector_.wants_outlines()) {
    compile.tree = snapshot->tree.outline();
    const auto nearest =
        std::ranges::find(comparisons, compile.explanation.entry, &Comparison::entry);
    if (nearest != comparisons.end())
      mark_changes(compile.tree, nearest->differences);
  }

  // A trace logs the guards of every entry. Other logs may leave them all out.
  if (compile.outcome == Outcome::Compiled && (attempt.has_guards || !attempt.inputs.are_traced)) {
    ++function.entries;
    frame.entries.push_back({compile.id, attempt.snapshot, attempt.graph});
    if (frame.entries.size() > kMaxEntries)
      frame.entries.pop_front();
  }
  if (lists_entries && compile.outcome == Outcome::Compiled)
    function.entries = std::ranges::count(attempt.reasons, false, &Reason::is_invalidation) + 1;
  collector_.admit(compile);
  function.compiles.push_back(std::move(compile));
}

void History::retire(std::uint64_t id, FrameHistory& frame) {
  Function function = std::exchange(frame, {}).function;
  Line& line = function.definition;
  if (line.function.empty())
    line.function = fmt::format("frame {}", id);
  const auto [found, is_new] =
      function_defined_at_.try_emplace({line.file, line.number, line.function}, functions_.size());
  if (is_new) {
    functions_.push_back(std::move(function));
    return;
  }
  Function& earlier = functions_[found->second];
  earlier.entries = function.entries;
  std::ranges::move(function.compiles, std::back_inserter(earlier.compiles));
}

std::vector<Function> History::finish() && {
  for (auto& [id, frame] : frames_) {
    end(frame);
    retire(id, frame);
  }
  return std::move(functions_);
}

} // namespace guardjit::tools
