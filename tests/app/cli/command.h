#pragma once

#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "base/temporary_folder.h"
#include "tests/support/files.h"

namespace warpsight::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs the command line in this process, on files in a folder of its own.
class Command {
 public:
  std::string path(const std::string& name) const { return (folder_.path() / name).string(); }
  std::string file(const std::string& name, const std::string& bytes) const {
    write_file(path(name), bytes);
    return path(name);
  }

  static Outcome run(std::vector<std::string> arguments) {
    std::ostringstream out;
    std::ostringstream err;
    const int status = cli::run_command(std::move(arguments), {out, err});
    return {status, out.str(), err.str()};
  }
  static nlohmann::json json(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    const Outcome outcome = run(std::move(arguments));
    if (outcome.out.empty()) throw std::runtime_error(outcome.err);
    return nlohmann::json::parse(outcome.out);
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace warpsight::test
