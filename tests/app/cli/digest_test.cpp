// Digests against the traces that they were made of.

#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/sampled.h"
#include "tests/support/simulated_job.h"
#include "tests/support/simulator.h"

namespace warpsight::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string digest_of(const std::string& input) {
  const std::string output = input + ".digest";
  const Outcome outcome = Command::run({"digest", input, "-o", output});
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return output;
}

// What `analyze` says, less what takes single events or the graph.
json conclusions_of(const std::vector<std::string>& inputs) {
  std::vector<std::string> arguments = inputs;
  arguments.insert(arguments.begin(), "analyze");
  json report = Command::json(arguments);
  for (json& run : report["runs"]) {
    for (const char* key : {"source", "limits", "changes", "step_flops"}) run.erase(key);
    for (json& gpu : run["gpus"]) gpu.erase("largest_gaps");
    json by_code = json::object();
    for (json& finding : run["findings"]) {
      for (const char* key : {"events", "gain_ns"}) finding.erase(key);
      if (finding["code"] == "queued") finding.erase("message");
      by_code[finding["code"]] = finding;
    }
    run["findings"] = by_code;
  }
  return report;
}

// A folder with a trace for each rank, one of which is `delay` microseconds late in every step.
std::string write_job(const Command& command, const std::string& name, SimulatedJob job,
                      std::size_t late, std::int64_t delay, std::uint32_t seed = 1) {
  std::mt19937 random(seed);
  std::vector<std::size_t> all(job.ranks.size());
  std::iota(all.begin(), all.end(), 0);
  for (SimulatedJob::Rank& rank : job.ranks) rank.clock = static_cast<int>(random() % 40'000);
  for (int step = 0; step < 8; ++step) {
    for (const std::size_t rank : all)
      job.work(rank, 5000 + static_cast<int>(random() % 100) + (rank == late ? delay : 0));
    job.all_reduce(all);
    job.mark_step(step);
  }
  std::filesystem::create_directory(command.path(name));
  for (const std::size_t rank : all)
    command.file(fmt::format("{}/rank{}.json", name, rank), job.trace_of(rank).json());
  return command.path(name);
}

RC_GTEST_PROP(Digests, GiveTheOverviewOfAnyProgram, (std::uint32_t seed)) {
  const Command command;
  const std::string trace = command.file("run.json", record(random_program(seed)).json());
  RC_ASSERT(json::diff(conclusions_of({trace}), conclusions_of({digest_of(trace)})).dump() == "[]");
}

RC_GTEST_PROP(Digests, GiveTheStragglersOfAnyJob, (std::uint32_t seed, bool is_on_host)) {
  const Command command;
  SimulatedJob job(2 + seed % 4, static_cast<SimulatedJob::Detail>(seed / 4 % 3));
  job.is_on_host = is_on_host;
  const std::size_t late = seed / 12 % job.ranks.size();
  const std::string traces = write_job(command, "job", job, late, 3000, seed);
  const json answer = conclusions_of({digest_of(traces)});
  RC_ASSERT(json::diff(conclusions_of({traces}), answer).dump() == "[]");
  RC_ASSERT(answer["job"]["costliest_rank"] == late);
}

// The causes of a gap that spans two steps are found for each step by itself, and may differ.
std::string parts_in(json diff) {
  for (json& part : diff.at("explanation")) part.erase("causes");
  return diff.at("explanation").dump();
}

RC_GTEST_PROP(Digests, GiveTheVerdictAndItsExplanation, (std::uint32_t seed)) {
  const Command command;
  const Program program = random_program(seed);
  const std::string before = command.file("a.json", record(program).json());
  const std::string after =
      command.file("b.json", record(slowed(program, 0.8 + seed % 7 / 10.0, 1.2)).json());
  const json of_traces = Command::json({"diff", before, after});
  for (const std::string& first : {before, digest_of(before)}) {
    const json answer = Command::json({"diff", first, digest_of(after)});
    for (const char* key : {"verdict", "metrics"})
      RC_ASSERT(answer.at(key).dump() == of_traces.at(key).dump());
    json warnings = answer.at("warnings");
    RC_ASSERT(warnings.back()["code"] == "digests");
    warnings.erase(warnings.size() - 1);
    RC_ASSERT(warnings.dump() == of_traces.at("warnings").dump());
    RC_ASSERT(parts_in(answer) == parts_in(of_traces));
  }
}

TEST(Digests, KeepTheRowsOfTheTableAndSurviveSaving) {
  const Command command;
  const std::string trace = command.file("run.json", record(random_program(3)).json());
  const std::string digest = digest_of(trace);
  const auto table = [](const std::string& input) {
    return Command::run(
               {"table", input, "--format", "csv", "--columns", "name,calls,cpu_self,gpu_self"})
        .out;
  };
  EXPECT_THAT(table(trace), HasSubstr("cudaLaunchKernel"));
  EXPECT_EQ(table(digest), table(trace));
  ASSERT_EQ(Command::run({"import", digest, "-o", command.path("saved.warpsight")}).status, 0);
  EXPECT_EQ(conclusions_of({command.path("saved.warpsight")}), conclusions_of({trace}));
}

TEST(Digests, GiveTheirStepsToSql) {
  const Command command;
  const std::string trace = command.file("run.json", record(random_program(3)).json());
  const std::string digest = digest_of(trace);
  const json steps = Command::json({"sql", trace, "select * from steps"})["rows"];
  EXPECT_FALSE(steps.empty());
  EXPECT_EQ(Command::json({"sql", digest, "select * from steps"})["rows"], steps);
  EXPECT_THAT(Command::run({"sql", digest, "select * from gaps"}).err,
              HasSubstr("a digest has no events"));
}

TEST(Digests, MixWithTracesInOneJob) {
  const Command command;
  const std::string job = write_job(command, "job", SimulatedJob(2), 1, 3000);
  EXPECT_EQ(conclusions_of(
                {job + "/rank0.json", digest_of(job + "/rank1.json")})["job"]["costliest_rank"],
            1);
  // Beside its trace, a digest is no further rank.
  const Outcome both = Command::run({"analyze", job});
  EXPECT_THAT(both.err, HasSubstr("passed over a digest of the run 'rank1'"));
  EXPECT_THAT(both.out, HasSubstr("Of 2 ranks, rank 1 costs most"));
}

TEST(Digests, SayThatAJobIsPartial) {
  const Command command;
  const std::string job = write_job(command, "job", SimulatedJob(7), 1, 3000);
  for (const char* lost : {"/rank2.json", "/rank5.json", "/rank6.json"})
    std::filesystem::remove(job + lost);
  const std::string digest = digest_of(job);
  EXPECT_THAT(
      Command::json({"analyze", digest})["job"]["limits"].dump(),
      HasSubstr(
          "The job is partial: only 4 of its 7 ranks are open, and ranks 2, 5 to 6 are missing"));
  EXPECT_THAT(Command::json({"diff", digest, digest})["warnings"].dump(), HasSubstr("partial_job"));
}

TEST(Digests, PassNoGateOnceTheStragglerIsLost) {
  const Command command;
  const std::string job = write_job(command, "job", SimulatedJob(4), 3, 3000);
  const std::string whole = digest_of(job);
  std::filesystem::remove(job + "/rank3.json");
  const Outcome outcome = Command::run({"diff", whole, job, "--fail-if-slower", "5"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("Before has 4 ranks and after has 3"));
  EXPECT_THAT(Command::run({"analyze", job}).out, HasSubstr("Of 3 open ranks, none keeps"));
}

TEST(Digests, ShowTimeThatGrewOutsideOps) {
  const Command command;
  const auto loop = [&](const char* name, std::int64_t pause) {
    const SampledProgram program =
        sampled_loop({{.length = pause, .stack = "train.py(4): augment"}});
    return digest_of(command.file(name, program.trace.json()));
  };
  const json answer = Command::json({"diff", loop("a.json", 1000), loop("b.json", 21'000)});
  EXPECT_EQ(answer["rows"][0]["name"], "(outside any op)");
  EXPECT_EQ(answer["rows"][0]["per_step"]["delta_ns"], 20'000'000);
}

TEST(Ranks, ThatWereRecordedAtDifferentTimesAreNoJob) {
  const Command command;
  const std::string job = write_job(command, "job", SimulatedJob(2), 1, 3000);
  for (const int rank : {0, 1}) {
    const std::string file = fmt::format("{}/rank{}.json", job, rank);
    json trace = json::parse(read_file(file));
    trace.update({{"recorder_start_ns", rank * 10}, {"recorder_end_ns", rank * 10 + 5}});
    write_file(file, trace.dump());
  }
  EXPECT_THAT(Command::json({"analyze", job})["not_aligned"].dump(),
              HasSubstr("recorded at different times"));
}

// Each run's findings are ranked, and so moved, before the next run gets its gains.
TEST(Ranks, ShareTheGainOfACure) {
  const Command command;
  const json runs =
      Command::json({"analyze", write_job(command, "job", SimulatedJob(6), 5, 3000)})["runs"];
  std::map<std::string, std::set<std::int64_t>> gains;
  for (const json& run : runs) {
    for (const json& finding : run["findings"])
      gains[finding["code"]].insert(
          finding["gain_ns"].is_null() ? 0 : finding["gain_ns"].get<std::int64_t>());
  }
  ASSERT_TRUE(gains.contains("late_rank"));
  for (const auto& [code, values] : gains) EXPECT_EQ(values.size(), 1U) << code;
}

TEST(Outputs, AreNeverTakenToBeOnAHost) {
  const Outcome outcome = Command::run({"import", "in.json", "-o", "gpu1:x.warpsight"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("gpu1:x.warpsight: Warpsight writes no file to a host"));
}

TEST(Digests, OfALargeJobAreShownByTheCostliestRanks) {
  const Command command;
  const std::string digest = digest_of(write_job(command, "job", SimulatedJob(70), 68, 3000));
  const std::string text = Command::run({"analyze", digest}).out;
  EXPECT_THAT(text, HasSubstr("Of 70 ranks, rank 68 costs most"));
  EXPECT_THAT(text, HasSubstr("\nRank 68 "));
  EXPECT_THAT(text, HasSubstr("Run 68: rank68"));
  EXPECT_LT(std::ranges::count(text, '\n'), 100);
}

TEST(Digests, RefuseWhatOnlyTheTraceCanAnswer) {
  const Command command;
  const std::string digest = digest_of(command.file("run.json", record(random_program(3)).json()));
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"path", digest},
                                             {"layers", digest},
                                             {"table", digest, "--step", "2"},
                                             {"analyze", digest, "--step-range", "x"}}) {
    const Outcome outcome = Command::run(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("a digest"));
  }
}

TEST(Digests, ReplaceOnlyADigest) {
  const Command command;
  const std::string bytes = record(random_program(3)).json();
  const std::string trace = command.file("run.json", bytes);
  EXPECT_EQ(digest_of(trace), digest_of(trace));
  for (const std::string& output : {trace, command.file("other.json", bytes)}) {
    EXPECT_EQ(Command::run({"digest", trace, "-o", output}).status, 2);
    EXPECT_EQ(read_file(output), bytes);
  }
}

TEST(Digests, NameTheFileAndTheCauseOfDamage) {
  const Command command;
  const std::string whole =
      read_file(digest_of(command.file("run.json", record(random_program(3)).json())));
  const auto error_of = [&](const std::string& bytes) {
    return Command::run({"analyze", command.file("bad.json", bytes)}).err;
  };
  EXPECT_THAT(error_of(whole.substr(0, whole.size() / 2)),
              HasSubstr("bad.json: the digest is damaged: it is cut off"));
  json changed = json::parse(whole);
  EXPECT_EQ(error_of("\xEF\xBB\xBF" + changed.dump(2)), error_of(whole));
  changed["runs"][0]["digest"]["overview"]["busiest_gpu"] = 9;
  EXPECT_THAT(error_of(changed.dump()), HasSubstr("its 'overview' cannot be right"));
  changed["digest_version"] = 2;
  EXPECT_THAT(error_of(changed.dump()), HasSubstr("made by a newer Warpsight"));
}

RC_GTEST_PROP(Digests, WithAnyValueChangedGiveAReportOrAnError, (std::uint32_t seed)) {
  const Command command;
  const std::string digest = digest_of(write_job(command, "job", SimulatedJob(2), 1, 3000));
  json changed = json::parse(read_file(digest));
  const json values = changed.flatten();
  const json others = {0, -1, 1, 1'000'000'000'000, nullptr, "x", json::array()};
  changed[json::json_pointer(
      std::next(values.begin(), static_cast<int>(seed % values.size())).key())] =
      others[seed / values.size() % others.size()];
  const std::string bad = command.file("bad.json", changed.dump());
  for (const Outcome& outcome :
       {Command::run({"analyze", bad}), Command::run({"diff", bad, digest})})
    RC_ASSERT(outcome.status == 0 || outcome.err.find("bad.json") != std::string::npos);
}

}  // namespace
}  // namespace warpsight::test
