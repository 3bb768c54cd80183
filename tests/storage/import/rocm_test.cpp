#include "storage/model/typed_args.h"
#include "tests/storage/import/databases.h"
#include "tests/storage/import/format_checks.h"

namespace warpsight::rocm_test {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// One run in each of the formats.
const std::string kCalls =
    R"("Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
"HIP_RUNTIME_API","hipLaunchKernel",5,6,2,1010,1020
"HIP_RUNTIME_API","hipMemcpy",5,6,3,1030,1090
)";
const std::string kMarkers =
    R"("Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
"MARKER_CORE_API","forward",5,6,1,1000,1100
)";
const std::string kKernels =
    R"csv("Kind","Agent_Id","Queue_Id","Stream_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"
"KERNEL_DISPATCH","Agent 2",1,4,"add(int, int).kd",2,1025,1060,256,1,1,1000,2,1
)csv";
const std::string kCopies =
    R"("Kind","Direction","Stream_Id","Source_Agent_Id","Destination_Agent_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
"MEMORY_COPY","MEMORY_COPY_DEVICE_TO_HOST",4,"Agent 2","Agent 0",3,1060,1080
)";
const std::string kAgents = R"("Node_Id","Logical_Node_Id","Agent_Type","Cu_Count","Product_Name"
0,0,"CPU",64,"EPYC"
2,2,"GPU",304,"MI300X"
)";
const std::string kStatistics =
    R"csv("Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"
"add(int, int)",1,35,35.0,100.0,35,35,0.0e+00
)csv";

const std::string kResults = R"json({"rocprofiler-sdk-tool":[{"metadata":{"pid":5},
"agents":[{"id":{"handle":8},"type":1},{"id":{"handle":9},"type":2,"product_name":"MI300X","cu_count":304}],
"strings":{"buffer_records":[{"kind":"HIP_RUNTIME_API","operations":["hipLaunchKernel","hipMemcpy"]},
{"kind":"MARKER_CORE_RANGE_API","operations":["roctxThreadRangeA"]},{"kind":"MEMORY_COPY","operations":["MEMORY_COPY_DEVICE_TO_HOST"]}],
"marker_api":[{"key":1,"value":"forward"}]},
"kernel_symbols":[{"kernel_id":3,"formatted_kernel_name":"add(int, int)"}],
"buffer_records":{"kernel_dispatch":[{"correlation_id":{"internal":2},"start_timestamp":1025,"end_timestamp":1060,"stream_id":{"handle":4},
"dispatch_info":{"agent_id":{"handle":9},"kernel_id":3,"workgroup_size":{"x":256,"y":1,"z":1},"grid_size":{"x":1000,"y":2,"z":1}}}],
"hip_api":[{"kind":0,"operation":0,"thread_id":6,"correlation_id":{"internal":2},"start_timestamp":1010,"end_timestamp":1020},
{"kind":0,"operation":1,"thread_id":6,"correlation_id":{"internal":3},"start_timestamp":1030,"end_timestamp":1090}],
"marker_api":[{"kind":1,"operation":0,"thread_id":6,"correlation_id":{"internal":1},"start_timestamp":1000,"end_timestamp":1100}],
"memory_copy":[{"kind":2,"operation":0,"correlation_id":{"internal":3},"start_timestamp":1060,"end_timestamp":1080,
"src_agent_id":{"handle":9},"dst_agent_id":{"handle":8},"bytes":64,"stream_id":{"handle":4}}],
"scratch_memory":[{}]}}]})json";

const std::string kRocpd = R"sql(
CREATE TABLE rocpd_string_a(id, string);
INSERT INTO rocpd_string_a VALUES (1, 'HIP_RUNTIME_API_EXT'), (2, 'MARKER_CORE_RANGE_API'), (3, 'hipLaunchKernel'),
  (4, 'hipMemcpy'), (5, 'roctxThreadRangeA'), (6, 'MEMORY_COPY_DEVICE_TO_HOST');
CREATE TABLE rocpd_info_process_a(id, pid, command, environment);
INSERT INTO rocpd_info_process_a VALUES (1, 5, 'app --token x', '{"RANK":"3","WORLD_SIZE":"8"}');
CREATE TABLE rocpd_info_agent_a(id, type, type_index, product_name, extdata);
INSERT INTO rocpd_info_agent_a VALUES (0, 'CPU', 0, 'EPYC', '{}'), (2, 'GPU', 0, 'MI300X', '{"cu_count":304}');
CREATE TABLE rocpd_info_kernel_symbol_a(id, display_name);
INSERT INTO rocpd_info_kernel_symbol_a VALUES (3, 'add(int, int)');
CREATE TABLE rocpd_event_a(id, category_id, stack_id, extdata);
INSERT INTO rocpd_event_a VALUES (1, 2, 1, '{"message":"forward"}'), (2, 1, 2, '{}'), (3, 1, 3, '{}'), (4, 0, 2, '{}'), (5, 0, 3, '{}');
CREATE TABLE rocpd_region_a(pid, tid, start, end, name_id, event_id);
INSERT INTO rocpd_region_a VALUES (1, 6, 1000, 1100, 5, 1), (1, 6, 1010, 1020, 3, 2), (1, 6, 1030, 1090, 4, 3);
CREATE TABLE rocpd_kernel_dispatch_a(agent_id, kernel_id, dispatch_id, stream_id, start, end, event_id,
  workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z);
INSERT INTO rocpd_kernel_dispatch_a VALUES (2, 3, 1, 4, 1025, 1060, 4, 256, 1, 1, 1000, 2, 1);
CREATE TABLE rocpd_memory_copy_a(start, end, name_id, src_agent_id, dst_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_a VALUES (1060, 1080, 6, 2, 0, 64, 4, 5);
CREATE TABLE rocpd_info_pmc_a(id, name);
INSERT INTO rocpd_info_pmc_a VALUES (1, 'SQ_WAVES');
CREATE TABLE rocpd_pmc_event_a(event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event_a VALUES (4, 1, 10), (4, 1, 22);
CREATE TABLE rocpd_memory_allocate_a(size);
INSERT INTO rocpd_memory_allocate_a VALUES (1))sql";

void expect_the_run(const Run& run) {
  EXPECT_THAT(event_lines(run),
              UnorderedElementsAre("range forward 0+100", "api hipLaunchKernel 10+10 < forward",
                                   "api hipMemcpy 30+60 < forward",
                                   "kernel add(int, int) 25+35 < hipLaunchKernel",
                                   "memcpy Memcpy DtoH 60+20 < hipMemcpy"));
  EXPECT_EQ(run.timeline->tracks.size(), 2U);
  EXPECT_EQ(parse_args<LaunchArgs>(args_json(run, "add(int, int)")).grid, (IntegerList{4, 2, 1}));
  ASSERT_EQ(run.devices.size(), 1U);
  EXPECT_EQ(run.devices[0].name, "MI300X");
  EXPECT_EQ(run.timeline->process(run.timeline->tracks[1]).device, run.devices[0].index);
}

TEST(Rocprofv3, Database) {
  const auto run = import_one(database_bytes(kRocpd));
  expect_the_run(run);
  EXPECT_EQ(run.rank, 3);
  EXPECT_EQ(run.metrics.at(0).value, 32);
  EXPECT_THAT(diagnostics_text(run), HasSubstr("not read: rocpd_memory_allocate ("));
  expect_sturdy(database_bytes(kRocpd));
}

TEST(Rocprofv3, DatabaseThatIsCutOff) {
  const std::string bytes =
      database_bytes(kRocpd +
                     "; WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 500) INSERT "
                     "INTO rocpd_region_a "
                     "SELECT 1, 6, 2000 + 10 * i, 2005 + 10 * i, 4, NULL FROM n");
  const auto run = import_one(bytes.substr(0, bytes.size() - 2000));
  EXPECT_THAT(run.timeline->size(), testing::AllOf(testing::Gt(350U), testing::Lt(505U)));
  EXPECT_THAT(event_lines(run), testing::Contains("kernel add(int, int) 25+35 < hipLaunchKernel"));
  EXPECT_THAT(diagnostics_text(run), testing::AllOf(HasSubstr("truncated: The database is cut off"),
                                                    HasSubstr("to the cut (rocpd_region_a)")));
  EXPECT_THAT(import_error(bytes.substr(0, 1100)), HasSubstr("cut off after 1100 of"));
}

TEST(Rocprofv3, CsvThatLacksAColumnSaysWhich) {
  const auto error_without = [](std::string csv, const std::string& title) {
    return import_error(csv.replace(csv.find(title), title.size(), "Other"));
  };
  for (const char* title : {"Start_Timestamp", "End_Timestamp", "Kernel_Name"}) {
    std::string kernels = kKernels;
    kernels.replace(kernels.find("Queue_Id"), 8, "Kernel_Id");
    EXPECT_THAT(error_without(kernels, title), HasSubstr(std::string("lacks the column ") + title));
  }
  EXPECT_THAT(error_without(kCalls, "Function"), HasSubstr("lacks the column Function"));
  EXPECT_THAT(error_without(kCopies, "Direction"), HasSubstr("lacks the column Direction"));
  EXPECT_THAT(error_without(kStatistics, "Calls"), HasSubstr("lacks the column Calls"));
  EXPECT_THAT(import_error("Correlation_Id,Dispatch_Id,Kernel_Name,Counter_Name,Start_Timestamp,"
                           "End_Timestamp\n1,1,add,SQ_WAVES,10,20\n"),
              HasSubstr("lacks the column Counter_Value"));
}

TEST(Rocprofv3, Json) {
  const auto run = import_one(kResults);
  expect_the_run(run);
  EXPECT_THAT(diagnostics_text(run), HasSubstr("not read: scratch_memory"));
  const auto cut = import_one(kResults.substr(0, kResults.find("1090")));
  EXPECT_EQ(cut.timeline->size(), 2U);
  EXPECT_EQ(cut.diagnostics.count(DiagnosticCode::Truncated), 1);
  expect_sturdy(kResults);
}

TEST(Rocprofv3, JoinsTheCsvFilesOfEachRun) {
  const auto runs = import_folder({{"5_hip_api_trace.csv", kCalls},
                                   {"5_marker_api_trace.csv", kMarkers},
                                   {"5_kernel_trace.csv", kKernels},
                                   {"5_memory_copy_trace.csv", kCopies},
                                   {"5_agent_info.csv", kAgents},
                                   {"5_kernel_stats.csv", kStatistics},
                                   {"9_kernel_trace.csv", kKernels}});
  ASSERT_EQ(runs.size(), 2U);
  expect_the_run(runs[0]);
  EXPECT_EQ(runs[0].label, "5");
  EXPECT_EQ(diagnostics_text(runs[0]), "");
  EXPECT_THAT(diagnostics_text(runs[1]), HasSubstr("open their folder"));
  expect_sturdy(kKernels);
}

TEST(Rocprofv3, KeepsALeftOverFileApart) {
  std::string later = kKernels;
  later.replace(later.find("1025,1060"), 9, "9000000000,9000000035");
  EXPECT_EQ(import_folder({{"a_hip_api_trace.csv", kCalls}, {"a_kernel_trace.csv", later}}).size(),
            2U);
}

TEST(Rocprofv3, OpensARunOnceThoughItIsThereInThreeFormats) {
  const auto runs = import_folder({{"5_hip_api_trace.csv", kCalls},
                                   {"5_kernel_trace.csv", kKernels},
                                   {"5_results.json", kResults},
                                   {"5_results.db", database_bytes(kRocpd)}});
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].format, "rocprofv3-sqlite");
}

TEST(Rocprofv3, Statistics) {
  const auto run = import_one(kStatistics);
  EXPECT_EQ(run.summary.rows.at(0).kind, Kind::Kernel);
  EXPECT_EQ(run.summary.rows.at(0).gpu_self, 35);
  expect_sturdy(kStatistics);
}

TEST(Rocprofv3, CountersAreNoKernels) {
  const auto run = import_one(
      R"(Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp
1,2,add,SQ_WAVES,32.5,1,2
1,2,add,FETCH_SIZE,7,1,2
)");
  EXPECT_FALSE(run.timeline);
  ASSERT_EQ(run.metrics.size(), 2U);
  EXPECT_EQ(run.metrics[0].value, 32.5);
}

TEST(Rocprofv3, ReadsWhatASpreadsheetSavedUnlessItRounded) {
  const std::string header = "My run\r\n\r\nKernel_Name;Start_Timestamp;End_Timestamp\r\n";
  EXPECT_THAT(event_lines(import_one(header + "add;1.000.000;1.000.035\r\n;;\r\n")),
              UnorderedElementsAre("kernel add 0+35"));
  EXPECT_THAT(import_error(header + "add;3,42E+14;3,42E+14\r\n"), HasSubstr("rounded"));
  const auto summed =
      import_one(header + "add;3,42331487543011E+14;342331487543046\r\nTotal;1;2\r\n");
  EXPECT_THAT(event_lines(summed), UnorderedElementsAre("kernel add 0+35"));
  EXPECT_EQ(summed.diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(Rocprofv3, LeavesOutARowThatIsCut) {
  const auto run = import_one(kCalls.substr(0, kCalls.size() - 3));
  EXPECT_EQ(run.timeline->size(), 1U);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Truncated), 1);
}

}  // namespace
}  // namespace warpsight::rocm_test
