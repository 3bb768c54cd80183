#include "app/cli/commands.h"

#include <algorithm>
#include <csignal>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include <unistd.h>

#include "app/cli/host.h"
#include "app/engine/remote/place.h"
#include "app/engine/rule_files.h"
#include "base/environment.h"
#include "base/text.h"
#include "report/tables/grid_text.h"

namespace warpsight::cli {
namespace {

// These take over the process or its signals, or change what its other threads read.
void refuse_inside_host(const Options& options) {
  const std::set<std::string_view> own = {"open",     "record", "capture", "ab",
                                          "overhead", "doctor", "serve"};
  if (own.contains(options.command) || !options.classes.empty())
    throw Error((options.classes.empty() ? options.command : "--classes") +
                " works only on the command line");
}

// A name with a time of day in it, such as run-12:30.json, is a name here.
void refuse_writing_to_a_host(const std::string& output) {
  const std::optional<remote::Place> place = remote::place_named(output);
  if (place && (!is_digit(place->host.back()) || place->path.empty() || !is_digit(place->path[0])))
    throw Error(
        output +
        ": Warpsight writes no file to a host. For a file of that name here, put ./ before it");
}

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
  refuse_writing_to_a_host(options.output);
  std::ranges::for_each(options.report_files, refuse_writing_to_a_host);
  if (console.host() != nullptr) {
    refuse_inside_host(options);
  } else if (options.command != "open") {  // The window loads its own.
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
  if (streams.host != nullptr && streams.host->wants_html())
    options.report.format = OutputFormat::Html;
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

int run_in_terminal(std::vector<std::string> arguments) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, as a full disk does.
  const bool capable = environment("TERM") != "dumb";
  return run_command(
      std::move(arguments),
      {std::cout, std::cerr, capable && isatty(1) != 0 && environment("NO_COLOR").empty(),
       capable && isatty(2) != 0});
}

}  // namespace warpsight::cli
