#pragma once

#include "collector/spool/records.h"

// Which process this is, and its place in a distributed job.
namespace warpsight::inject {

struct Identity {
  spool::Process process;
  spool::Lineage lineage;
};

// This process's identity as it is now. Each call gives a later revision.
Identity identify_process();
// Whether this process has written anything.
bool is_identified();
void forget_identity_after_fork();

}  // namespace warpsight::inject
