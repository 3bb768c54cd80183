#include "storage/import/text/text_format.h"

#include <functional>

#include "storage/import/text/scan/line_splitter.h"
#include "storage/import/text/scan/notebook.h"
#include "storage/import/text/scan/scanner.h"
#include "storage/import/text/tools/tools.h"

namespace warpsight {
namespace {

using namespace text;

std::vector<std::unique_ptr<Tool>> all_tools(Context& context) {
  std::vector<std::unique_ptr<Tool>> tools;
  // nsys comes before nvprof, whose columns its first versions share.
  for (const auto make :
       {make_torch_tables, make_sweep_lists, make_torch_measurements, make_torch_comparisons,
        make_nsys_stats, make_nvprof, make_ncu, make_trtexec_log}) {
    tools.push_back(make(context));
  }
  return tools;
}

void for_each_chunk(Input& input, const std::function<void(std::string_view)>& use) {
  std::string buffer(std::size_t{1} << 18, '\0');
  while (const std::size_t size = input.read(buffer)) use({buffer.data(), size});
}

// False if the input broke off.
bool scan(Input& input, Scanner& scanner) {
  const LineSplitter::Sink sink = [&scanner](const Line& line) { scanner.read(line); };
  if (is_notebook(input.head())) {
    std::string json;
    for_each_chunk(input, [&json](std::string_view chunk) { json += chunk; });
    return split_notebook(json, sink);
  }
  LineSplitter lines(sink);
  for_each_chunk(input, [&lines](std::string_view chunk) { lines.feed(chunk); });
  lines.finish();
  return !input.cut_off();
}

// Only to explain: a zero byte is dropped wherever it stands, and no encoding is guessed.
constexpr std::string_view kZeroBytes =
    "has zero bytes between its letters, like UTF-16 with no byte order mark";
bool has_zeros_between_letters(std::string_view head) {
  static const Pattern zeros(R"((?:[ -~]\x00){8})");
  return zeros.occurs_in(head);
}

std::string why_nothing(std::string_view head, const std::string& unread, bool is_whole) {
  static const Pattern json(R"(^\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|[-\d.]+\s*(?:,|\]\s*$))))");
  if (has_zeros_between_letters(head))
    return "it " + std::string(kZeroBytes) + "; save it as UTF-8";
  if (!unread.empty()) return "it has no table that can be read: " + unread;
  if (!is_notebook(head) && json.occurs_in(head))
    return "it is JSON with no traceEvents, so it is not a trace";
  return std::string(is_notebook(head) ? "the notebook" : "the text") + " has no profile in it" +
         (is_whole ? "" : ", and it is cut off") +
         ". Looked for: PyTorch profiler tables with their header line, nvprof results, nsys stats "
         "reports, Nsight Compute metrics, trtexec layer times and torch.utils.benchmark results";
}

std::vector<Run> read_text(Input& input, Importer& importer) {
  Context context;
  Scanner scanner(context, all_tools(context));
  const bool is_whole = scan(input, scanner);
  scanner.finish();
  std::vector<Run> runs = context.drafts.finish(importer.progress());
  if (runs.empty()) throw NotAProfile(why_nothing(input.head(), context.drafts.unread(), is_whole));
  if (has_zeros_between_letters(input.head())) {
    for (Run& run : runs) {
      run.diagnostics.add(
          DiagnosticCode::Repaired,
          "The file " + std::string(kZeroBytes) + ", so letters other than ASCII may be wrong");
    }
  }
  if (!is_whole) {
    runs.back().diagnostics.add(DiagnosticCode::Truncated,
                                "The file breaks off, so rows or runs may be missing");
  }
  return runs;
}

}  // namespace

Format text_format() {
  return {[](std::string_view /*head*/) { return true; }, read_text};
}

}  // namespace warpsight
