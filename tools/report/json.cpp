#include "json.h"

#include "scan.h"

#include <guardjit/report/json_text.h>

#include <nlohmann/json.hpp>

namespace guardjit::tools {
namespace {

using nlohmann::json;
using report::text_of;
using std::string;
using std::string_view;

string text_at(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? "" : text_of(*found);
}

template <class Number>
std::optional<Number> number_at(const json& object, const char* key) {
  return to_number<Number>(text_at(object, key));
}

std::vector<string> texts_at(const json& object, const char* key) {
  std::vector<string> texts;
  if (const auto found = object.find(key); found != object.end())
    for (const json& item : *found)
      texts.push_back(text_of(item));
  return texts;
}

std::vector<report::Line> stack_at(const json& object, const char* key, const FileNames& files) {
  std::vector<report::Line> stack;
  if (const auto found = object.find(key); found != object.end() && found->is_array())
    for (const json& frame : *found) {
      const auto file = files.find(number_at<std::int64_t>(frame, "filename").value_or(-1));
      stack.push_back({file == files.end() ? "" : file->second,
                       number_at<std::uint32_t>(frame, "line").value_or(0), text_at(frame, "name"),
                       text_at(frame, "loc")});
    }
  return stack;
}

record::Metrics metrics(const json& body, bool is_backward) {
  auto seconds = number_at<double>(body, "entire_frame_compile_time_s");
  if (const auto microseconds = number_at<double>(body, "duration_us"); microseconds && is_backward)
    seconds = *microseconds * 1e-6;
  string failure = text_at(body, "fail_type");
  const bool hit_limit = contains(failure, "RecompileLimit") ||
                         text_at(body, "fail_reason").starts_with("Dynamo recompile limit");
  if (const string reason = text_at(body, "fail_reason"); !failure.empty() && !reason.empty())
    failure = reason.substr(0, reason.find('\n'));
  const report::Line definition{text_at(body, "co_filename"),
                                number_at<std::uint32_t>(body, "co_firstlineno").value_or(0),
                                text_at(body, "co_name")};
  return {definition.number ? definition : report::Line(), is_backward, hit_limit,
          seconds >= 0 && seconds < 1e9 ? seconds : std::nullopt, failure};
}

record::Tensor tensor(const json& body) {
  // The repr of a bound method: the only trace of the tensor's address.
  const string method = text_at(body, "is_parameter") == "True" ? text_at(body, "view_func") : "";
  return {number_at<std::int64_t>(body, "id").value_or(-1), texts_at(body, "size"),
          texts_at(body, "stride"), contains(method, " at 0x") ? std::hash<string>()(method) : 0};
}

using Content = decltype(Envelope::content);

struct Reader {
  string_view kind;
  Content (*read)(const json& body, const FileNames& files);
};

constexpr Reader kReaders[] = {
    {"str",
     [](const json& body, const FileNames&) -> Content {
       return record::FileName{to_number<std::int64_t>(text_of(body.at(1))).value_or(-1),
                               text_of(body.at(0))};
     }},
    {"dynamo_start",
     [](const json& body, const FileNames& files) -> Content {
       return record::Start{stack_at(body, "stack", files)};
     }},
    {"artifact", [](const json&, const FileNames&) -> Content { return record::Reasons(); }},
    {"dynamo_cpp_guards_str",
     [](const json&, const FileNames&) -> Content { return record::Guards(); }},
    {"dynamo_guards", [](const json&, const FileNames&) -> Content { return record::GuardList(); }},
    {"dynamo_output_graph",
     [](const json&, const FileNames&) -> Content { return record::Graph(); }},
    {"compilation_metrics",
     [](const json& body, const FileNames&) -> Content { return metrics(body, false); }},
    {"bwd_compilation_metrics",
     [](const json& body, const FileNames&) -> Content { return metrics(body, true); }},
    {"describe_tensor", [](const json& body, const FileNames&) -> Content { return tensor(body); }},
    {"describe_source",
     [](const json& body, const FileNames&) -> Content {
       return record::TensorSource{number_at<std::int64_t>(body, "id").value_or(-1),
                                   text_at(body, "source")};
     }},
    {"create_symbol",
     [](const json& body, const FileNames& files) -> Content {
       return record::Symbol{text_at(body, "source"), text_at(body, "val"),
                             report::user_line(stack_at(body, "user_stack", files))};
     }},
    {"symbolic_shape_specialization",
     [](const json& body, const FileNames&) -> Content {
       return record::Specialization{texts_at(body, "sources")};
     }},
};

bool is_too_large(string_view text) {
  // Each costs some eighty bytes once parsed. A real record has one for each frame of a stack.
  constexpr std::ptrdiff_t kMaxContainers = 100'000;
  const auto opens = [](char c) { return c == '[' || c == '{'; };
  return std::ssize(text) > kMaxContainers && std::ranges::count_if(text, opens) > kMaxContainers;
}

string_view kind_of(string_view envelope) { return between(envelope, "\"", "\""); }

const Reader* reader_of(string_view envelope) {
  const auto* found = std::ranges::find(kReaders, kind_of(envelope), &Reader::kind);
  return found == std::end(kReaders) ? nullptr : found;
}

} // namespace

Interest interest_in(string_view envelope) {
  constexpr string_view kUnneeded[] = {
      "artifact",   "chromium_event", "describe_storage", "aot_",        "inductor_",
      "dynamo_",    "guard_",         "optimize_ddp_",    "graph_dump",  "compiled_autograd_",
      "dump_file",  "link",           "export",           "expression_", "create_unbacked_symbol",
      "propagate_", "missing_fake_",  "mismatched_fake_"};
  const string_view kind = kind_of(envelope);
  if (kind == "artifact" ? contains(envelope, "\"recompile_reasons\"")
                         : reader_of(envelope) != nullptr)
    return Interest::Needed;
  const auto begins_kind = [&](string_view start) { return kind.starts_with(start); };
  return std::ranges::any_of(kUnneeded, begins_kind) ? Interest::Unneeded : Interest::Unknown;
}

std::optional<Envelope> parse_envelope(string_view text, const FileNames& files) try {
  if (is_too_large(text))
    return {};
  const json all = json::parse(text);
  Envelope envelope{number_at<std::uint32_t>(all, "rank"), {}, {}};
  const auto frame = number_at<std::uint64_t>(all, "frame_id");
  const auto compile = number_at<std::uint64_t>(all, "frame_compile_id");
  const auto autograd = number_at<std::uint64_t>(all, "compiled_autograd_id");
  if (frame && compile)
    envelope.id = autograd ? CompileId::autograd(*autograd, {{*frame, *compile}})
                           : CompileId(*frame, *compile);
  if (const Reader* reader = reader_of(text))
    envelope.content = reader->read(all.at(string(reader->kind)), files);
  return envelope;
} catch (const json::exception&) {
  return {};
}

std::optional<string> parse_string(string_view text) {
  const json value = json::parse(text, nullptr, false);
  return value.is_string() ? std::optional(value.get<string>()) : std::nullopt;
}

std::optional<WrappedText> parse_wrapped(string_view line) {
  // Docker cuts a longer line into pieces. Collectors drop the newline of a whole one.
  constexpr std::size_t kPieceSize = 16 << 10;
  constexpr string_view kKeys[] = {"log", "message", "MESSAGE", "textPayload", "line", "msg"};
  // This spares parsing the metrics that training writes in the same form.
  const auto is_named = [&](string_view key) { return contains(line, string(key) + "\":"); };
  if (std::ranges::none_of(kKeys, is_named) || is_too_large(line))
    return {};
  const json object = json::parse(line, nullptr, false);
  for (const string_view key : kKeys)
    if (const auto found = object.find(key); found != object.end() && found->is_string()) {
      const auto& text = found->get_ref<const string&>();
      return WrappedText{text, text_at(object, "stream") == "stderr",
                         key == "log" && text.size() >= kPieceSize && object.contains("stream")};
    }
  return {};
}

} // namespace guardjit::tools
