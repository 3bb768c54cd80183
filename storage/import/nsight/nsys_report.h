#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// .nsys-rep and .qdrep files. Their format is closed, so they are converted with `nsys export`
// where that is installed; elsewhere the error says what to run.
Format nsys_report_format();

}  // namespace warpsight
