#pragma once

#include "storage/build/run_builder.h"

namespace warpsight::chrome {

// Keeps what lies on a device out of the host's time, whatever its category. A runtime's call
// there is a wait, and an event of no known kind becomes a GPU-side range, with a note.
void keep_device_events_off_the_host(RunBuilder& builder);

}  // namespace warpsight::chrome
