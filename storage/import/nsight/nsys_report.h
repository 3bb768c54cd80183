#pragma once

#include "storage/import/importer.h"

namespace warpsight {

// .nsys-rep and .qdrep files. Their format is closed, so they are converted with `nsys export`
// where that is installed; elsewhere the error says what to run.
Format nsys_report_format();

// `nsys profile --stats` leaves a report and its export, which hold the same run. Keeps the
// export's. An export of an earlier recording under the same name is another run.
void drop_reports_with_exports(std::vector<Run>& runs);

}  // namespace warpsight
