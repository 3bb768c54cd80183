#include "app/cli/commands.h"

#include <map>
#include <sstream>

#include "app/engine/rule_files.h"
#include "report/tables/grid_text.h"

namespace warpsight::cli {
namespace {

int dispatch(const Options& options, Console& console) {
  const std::map<std::string_view, Command*> commands = {
      {"open", open_command},         {"info", info_command},       {"table", table_command},
      {"kernel", kernel_command},     {"analyze", analyze_command}, {"diff", diff_command},
      {"import", write_command},      {"export", write_command},    {"sql", sql_command},
      {"record", record_command},     {"recover", recover_command}, {"ab", ab_command},
      {"overhead", overhead_command}, {"doctor", doctor_command},   {"roofline", roofline_command},
      {"tree", tree_command},         {"layers", layers_command},   {"capture", capture_command},
      {"path", path_command},         {"what-if", what_if_command}, {"memory", memory_command},
      {"digest", digest_command},     {"serve", serve_command}};
  if (options.command != "open") {  // The window loads its own.
    load_class_rules(options.classes);
    load_gpu_rules();
  }
  return commands.at(options.command)(options, console);
}

}  // namespace

int run_command(std::vector<std::string> arguments, const Streams& streams) {
  std::variant<Options, int> parsed = parse_options(std::move(arguments), streams.out, streams.err);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  Options& options = std::get<Options>(parsed);
  options.report.colour = streams.colour;
  try {
    Console console(streams);
    return dispatch(options, console);
  } catch (const Cancelled&) {
    streams.err << "warpsight: interrupted; no file was left half written\n";
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    streams.err << "warpsight: there is not enough memory\n";
  } catch (const std::exception& error) {
    streams.err << "warpsight: ";
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) streams.err << printable(line) << '\n';
  }
  return kBadInput;
}

}  // namespace warpsight::cli
