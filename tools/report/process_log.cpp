#include "process_log.h"

#include "scan.h"

#include <algorithm>

namespace guardjit::tools {

using report::Line;
using std::string;
using std::string_view;
using Outcome = report::Compile::Outcome;

namespace {

/// Of one compile. Further ones only go without their values.
constexpr std::size_t kMaxInputs = 100'000;
constexpr std::size_t kMaxReasons = 4096;

/// From "path:line".
Line definition(string_view name, string_view place) {
  const auto number = to_number<std::uint32_t>(take_after_last(place, ":"));
  return {string(place), number.value_or(0), string(name)};
}

void add_reason(Attempt& attempt, string_view line) {
  if (attempt.reasons.size() < kMaxReasons)
    add_reason_line(attempt.reasons, line);
}

/// Before 2.5, a reason does not start with the id of its entry.
void add_reason_of_any_release(Attempt& attempt, string_view line, bool may_start_entry) {
  std::vector<Reason>& reasons = attempt.reasons;
  const std::size_t known = reasons.size();
  add_reason(attempt, line);
  const bool is_stack = line.starts_with(' ') || line.starts_with("User stack trace");
  if (may_start_entry && !is_stack && reasons.size() == known && known < kMaxReasons &&
      (reasons.empty() || reasons.back().entry.empty()))
    reasons.push_back({"", string(line)});
}

/// Removes the repr of a Python string from the start of `text`, and returns that string.
string take_repr(string_view& text) {
  const std::size_t length = text.empty() ? 0 : quoted_length(text);
  string_view rest = length ? text.substr(1, length - 2) : "";
  text.remove_prefix(length);
  string value(take_until(rest, "\\"));
  while (!rest.empty()) {
    const auto byte = rest[0] == 'x' ? to_number<int>(rest.substr(1, 2), 16) : std::nullopt;
    value += byte ? char(*byte) : rest[0] == 'n' ? ' ' : rest[0];
    rest.remove_prefix(byte ? std::min<std::size_t>(3, rest.size()) : 1);
    value += take_until(rest, "\\");
  }
  return value;
}

bool ends_tree(string_view line) { return line.starts_with("Guard ") && contains(line, "latency"); }

} // namespace

void ProcessLog::open(Reading reading, const CompileId& id) {
  end_payload();
  reading_ = reading;
  id_ = id;
  graph_ = {};
}

Attempt* ProcessLog::subject(Reading reading) {
  return reading_ == reading ? history_.find(*id_) : nullptr;
}

void ProcessLog::add_to_tree(string_view line) {
  if (tree_.size() + line.size() <= collector_.limits().tree) {
    tree_.append(line) += '\n';
    return;
  }
  collector_.skip("oversized guard tree");
  tree_ = string();
  reading_ = Reading::Nothing;
}

void ProcessLog::end_tree() {
  // A copy has no spare room, and leaves the buffer for the next tree.
  if (Attempt* attempt = subject(Reading::Tree))
    attempt->snapshot = collector_.keep(tree_, std::exchange(attempt->parameters, {}));
  tree_.clear();
  reading_ = Reading::Nothing;
}

void ProcessLog::end_payload() {
  if (reading_ == Reading::Tree)
    end_tree();
  reading_ = Reading::Nothing;
}

void ProcessLog::take_payload(string_view line) {
  if (reading_ == Reading::Tree) {
    ends_tree(line) ? end_tree() : add_to_tree(line);
  } else if (Attempt* printed = subject(Reading::Graph)) {
    graph_.add_line(line);
    printed->graph = graph_.value();
  } else if (Attempt* attempt = subject(Reading::Reasons)) {
    // One reason comes as it is. Several come as a JSON array, with an item on each line.
    if (line = line.starts_with("  \"") ? trimmed(line) : line; !line.starts_with('"'))
      return add_reason(*attempt, line);
    eat_end(line, ",");
    const auto reason = parse_string(line);
    if (!reason)
      return collector_.skip("damaged record");
    for (string_view rest = *reason; !rest.empty();)
      add_reason(*attempt, take_until(rest, "\n"));
  }
}

void ProcessLog::take_record(Envelope envelope, double time) {
  end_payload();
  if (!envelope.id)
    return;
  const CompileId& id = *envelope.id;
  auto& content = envelope.content;
  const auto begun = [&]() -> Attempt& {
    Attempt& attempt = history_.find_or_begin(id, time - origin_);
    attempt.inputs.are_traced = true;
    return attempt;
  };

  if (std::holds_alternative<record::Reasons>(content)) {
    history_.end(id);
    begun().is_announced = true;
    open(Reading::Reasons, id);
  } else if (std::holds_alternative<record::Guards>(content)) {
    begun().has_guards = true;
    open(Reading::Tree, id);
  } else if (std::holds_alternative<record::GuardList>(content)) {
    begun().has_guards = true;
    begun().definition = {};
  } else if (std::holds_alternative<record::Graph>(content)) {
    open(Reading::Graph, id);
  } else if (auto* start = std::get_if<record::Start>(&content); start && !start->stack.empty()) {
    Attempt& attempt = begun();
    attempt.definition = start->stack.back();
    start->stack.pop_back();
    attempt.compile.explanation.call_site = report::user_line(start->stack);
  } else if (auto* metrics = std::get_if<record::Metrics>(&content);
             metrics && metrics->is_backward) {
    history_.add_time(id, metrics->seconds.value_or(0));
  } else if (Attempt* attempt = history_.find(id)) {
    take_detail(*attempt, envelope);
  }
}

void ProcessLog::take_detail(Attempt& attempt, Envelope& envelope) {
  auto& content = envelope.content;
  Inputs& inputs = attempt.inputs;
  if (auto* metrics = std::get_if<record::Metrics>(&content)) {
    report::Compile& compile = attempt.compile;
    if (metrics->definition)
      attempt.definition = metrics->definition;
    if (metrics->hit_limit) {
      compile.outcome = Outcome::LimitHit;
    } else {
      compile.outcome = metrics->failure.empty() ? Outcome::Compiled : Outcome::Failed;
      compile.failure = metrics->failure.substr(0, 1000);
      compile.seconds = metrics->seconds;
    }
    history_.end(*envelope.id);
  } else if (inputs.tensors.size() + inputs.symbols.size() + inputs.exact.size() > kMaxInputs) {
    collector_.skip("description of an input");
  } else if (auto* tensor = std::get_if<record::Tensor>(&content)) {
    tensors_.push_front(std::move(*tensor));
    tensors_.resize(std::min<std::size_t>(tensors_.size(), 16));
  } else if (auto* named = std::get_if<record::TensorSource>(&content)) {
    const auto found = std::ranges::find(tensors_, named->id, &record::Tensor::id);
    if (found == tensors_.end())
      return;
    if (found->identity)
      attempt.parameters[named->source] = found->identity;
    inputs.tensors[named->source] = {std::move(found->sizes), std::move(found->strides)};
    tensors_.erase(found);
  } else if (auto* symbol = std::get_if<record::Symbol>(&content)) {
    inputs.symbols[symbol->source] = {std::move(symbol->value), std::move(symbol->line)};
  } else if (auto* exact = std::get_if<record::Specialization>(&content)) {
    for (const string& source : exact->sources)
      inputs.exact.emplace(without_tensor(source));
  }
}

bool ProcessLog::take_message(const LogLine& line) {
  if (line.artifact == "recompiles" || line.artifact == "recompiles_verbose")
    take_recompiles_message(line);
  else if (line.artifact != "guards" && line.artifact != "graph_code")
    return take_limit_message(line);
  else if (line.id && !lacks_ids_)
    line.artifact == "guards" ? take_guards_message(line) : take_graph_message(line);
  return true;
}

void ProcessLog::take_guards_message(const LogLine& line) {
  const double time = line.time - origin_;
  if (line.message == "GUARDS:") {
    // Before 2.4 no tree follows, so this is all that tells of the compile.
    end_payload();
    history_.find_or_begin(*line.id, time);
  } else if (line.message.starts_with("TREE_GUARD_MANAGER:")) {
    open(Reading::Tree, *line.id);
    // Only a recompile has a message at its start.
    if (Attempt* attempt = history_.find(*line.id); attempt && !attempt->has_guards) {
      if (time > attempt->compile.start && !attempt->reasons.empty())
        attempt->compile.seconds = time - attempt->compile.start;
      attempt->has_guards = true;
    } else {
      history_.begin(*line.id, time).has_guards = true;
    }
  } else if (reading_ == Reading::Tree && line.id == id_) {
    take_payload(line.message);
    if (ends_tree(line.message))
      history_.end(*line.id);
  }
}

void ProcessLog::take_graph_message(const LogLine& line) {
  // Later passes print the graph again, under other titles.
  if (line.message.starts_with("TRACED GRAPH")) {
    end_payload();
  } else if (contains(line.message, "===== __compiled_fn")) {
    history_.find_or_begin(*line.id, line.time - origin_);
    open(Reading::Graph, *line.id);
  } else if (reading_ == Reading::Graph && line.id == id_) {
    take_payload(line.message);
  }
}

CompileId ProcessLog::make_up_id(const Line& definition) {
  end_payload();
  if (!std::exchange(lacks_ids_, true))
    history_.forget_nameless();
  return history_.next_id(definition);
}

/// `text` is "name in path:line".
void ProcessLog::take_recompile(const LogLine& line, string_view text) {
  // 2.1 has names such as "<resume in f>".
  const string_view name =
      text.substr(0, text.find(" in ", text.starts_with('<') ? text.find('>') : 0));
  text.remove_prefix(name.size());
  eat(text, " in ");
  const Line defined = definition(name, text);
  open(Reading::Reasons, line.id ? *line.id : make_up_id(defined));
  lacks_ids_ = !line.id;
  Attempt& attempt = history_.begin(*id_, line.time - origin_);
  attempt.definition = defined;
  attempt.is_announced = true;
}

void ProcessLog::take_recompiles_message(const LogLine& line) {
  string_view text = line.message;
  if (eat(text, kRecompiling))
    return take_recompile(line, text);

  // 2.1 logs a tuple of two sentences.
  if (eat(text, "(")) {
    const string first = take_repr(text), second = eat(text, ", ") ? take_repr(text) : "";
    if (string_view rest = first; eat(rest, kRecompiling))
      take_recompile(line, rest);
    if (string_view rest = second;
        subject(Reading::Reasons) && eat(rest, "triggered by the following guard failure: "))
      add_reason_of_any_release(*subject(Reading::Reasons), rest, true);
    return;
  }

  text = trimmed(text);
  Attempt* attempt =
      line.id ? &history_.find_or_begin(*line.id, line.time - origin_) : subject(Reading::Reasons);
  if (attempt)
    attempt->is_announced = true;
  const bool may_start_entry = line.artifact == "recompiles" || starts_entry_;
  starts_entry_ = text.starts_with("guard ") && text.ends_with(" failures:");
  if (attempt && eat(text, "- "))
    add_reason_of_any_release(*attempt, text, may_start_entry);
}

bool ProcessLog::take_limit_message(const LogLine& line) {
  const double time = line.time - origin_;
  string_view text = trimmed(line.message);
  if (eat(text, kLimitWarning)) {
    if (line.id) {
      open(Reading::LimitWarning, *line.id);
      history_.find_or_begin(*line.id, time).compile.outcome = Outcome::LimitHit;
    } else {
      limit_ = to_number<std::uint64_t>(between(text, "(", ")")).value_or(1);
    }
    return true;
  }

  if ((limit_ || reading_ == Reading::LimitWarning) && eat(text, "function: '") &&
      eat_end(text, ")")) {
    const string_view name = take_until(text, "' (");
    const Line defined = definition(name, text);
    if (const auto limit = std::exchange(limit_, std::nullopt)) {
      // With TORCH_LOGS=recompiles, the refused call has just been announced.
      const Attempt* announced = subject(Reading::Reasons);
      CompileId id =
          announced && announced->definition == defined ? announced->id : make_up_id(defined);
      if (!history_.find(id))
        id = {id.frame()->id, std::max(id.frame()->compile, *limit)};
      open(Reading::LimitWarning, id);
      history_.find_or_begin(id, time).compile.outcome = Outcome::LimitHit;
    }
    if (Attempt* attempt = subject(Reading::LimitWarning))
      attempt->definition = defined;
    return true;
  }
  Attempt* attempt = subject(Reading::LimitWarning);
  if (!attempt || (!lacks_ids_ && line.id != id_) || contains(text, kRecompiling))
    return false;
  if (eat(text, "last reason: ") && attempt->reasons.empty())
    add_reason_of_any_release(*attempt, text, true);
  return true;
}

bool ProcessLog::finish() && {
  // Half a tree would hide causes without saying so. Before 2.6, a whole one ends in a blank line.
  const bool is_cut_short = reading_ == Reading::Tree && !tree_.ends_with("\n\n");
  if (!is_cut_short)
    end_payload();
  collector_.add(std::move(process), std::move(history_).finish());
  return is_cut_short;
}

} // namespace guardjit::tools
