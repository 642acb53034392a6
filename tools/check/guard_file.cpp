#include "guard_file.h"

#include "constants.h"
#include "expressions.h"
#include "guard_parser.h"

#include <guardjit/detail/scan.h>

#include <unordered_set>

namespace guardjit::tools {
namespace {

class FileParser {
public:
  FileParser(const std::string& path, std::string_view text) : in_(path, text), values_(in_) {}

  GuardFile parse() && {
    while (in_.peek().kind != Token::End) {
      if (!in_.at_end_of_line())
        in_.located(in_.peek(), [&] { statement(); });
      if (!in_.at_end_of_line())
        in_.fail("the end of the line");
      in_.next();
    }
    if (file_.cases.empty())
      in_.fail("a guard or a run");
    return std::move(file_);
  }

private:
  void statement() {
    if (in_.accept("guard"))
      guard();
    else if (in_.accept("run"))
      run();
    else if (in_.accept("case"))
      begin_case();
    else if (in_.accept("let"))
      file_.named.push_back(values_.declare_value());
    else if (in_.accept("class"))
      values_.declare_class();
    else if (in_.accept("test"))
      engines();
    else
      in_.fail("guard, run, case, let, class or test");
  }

  void engines() {
    if (!file_.cases.empty())
      in_.fail(in_.last(), "the engines to be named before the first case, guard or run");
    file_.interpret = file_.native_code = false;
    do {
      if (in_.accept("interpret"))
        file_.interpret = true;
      else if (in_.accept("jit"))
        file_.native_code = true;
      else
        in_.fail("interpret or jit");
    } while (!in_.at_end_of_line());
  }

  /// The title is for the reader.
  void begin_case() {
    if (!in_.at_end_of_line())
      parse_name(in_, "a title");
    file_.cases.emplace_back();
    seen_.clear();
  }

  Case& current() { return file_.cases.empty() ? file_.cases.emplace_back() : file_.cases.back(); }

  void guard() {
    if (!current().runs.empty())
      in_.fail(in_.last(), "'case' to begin a new set of guards after a run");
    const Token& start = in_.peek();
    const Guard guard = in_.located(start, [&] { return parse_guard(in_, values_); });
    for (const Source& source : guard.sources())
      note_roots(source);
    current().guards.emplace_back(guard, in_.location(start));
  }

  void note_roots(const Source& source) {
    if (!source || source.kind() == SourceKind::ShapeEnv || !seen_.insert(source).second)
      return;
    if (!source.base())
      current().roots.push_back(source);
    note_roots(source.base());
    note_roots(source.key_source());
  }

  void run() {
    Run run = {in_.last().line, {}, {}, {}};
    in_.expect("{");
    in_.separated("}", [&] {
      const Token& token = in_.peek();
      const Source root = at_root(in_) ? parse_root(in_) : Source::local(parse_name(in_, "a name"));
      in_.expect(":");
      if (!run.roots.emplace(root.name(), values_.value()).second)
        in_.fail(token, "each name once");
    });
    for (const Source& root : current().roots)
      if (!run.roots.contains(root.name()))
        in_.fail(in_.last(), "a value for " + shorten_roots(root.name()));

    run.written = in_.last().text.substr(1);
    if (in_.peek().kind == Token::Expectation) {
      run.written = in_.peek().text;
      run.expected = expectation(in_.next());
    }
    current().runs.push_back(std::move(run));
  }

  std::string expectation(const Token& token) const {
    const std::string_view text = trimmed(token.text.substr(2), " \t");
    const std::string verdict(text.substr(0, text.find_first_of(" \t")));
    const std::string_view rest = trimmed(text.substr(verdict.size()), " \t");
    if (verdict != "fail" && (verdict != "pass" || !rest.empty()))
      in_.fail(token, "'=> pass', or '=> fail' and perhaps a message");
    return rest.empty() ? verdict : verdict + " " + shorten_roots(rest);
  }

  Lexer in_;
  ValueParser values_;
  GuardFile file_;
  /// The sources of the current case.
  std::unordered_set<Source> seen_;
};

} // namespace

Result<GuardFile> parse_guard_file(const std::string& path, std::string_view text) {
  try {
    return FileParser(path, text).parse();
  } catch (const Error& error) {
    return Error(shorten_roots(error.what()));
  }
}

} // namespace guardjit::tools
