#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

// Keeps passwords, tokens and keys out of files and messages. docs/reference/recording.md has the
// rules.
namespace warpsight {

struct SpilledRun;

inline constexpr std::string_view kMask = "***";

// The words of a command, with kMask in place of each secret. All three share one search.
std::vector<std::string> mask_secrets_in_words(const std::vector<std::string>& words);
// A command for a shell, or any text that may hold one. All but the secrets stays as it is.
std::string mask_secrets(std::string_view text);
// The value of one entry of metadata.
std::string mask_secrets_in_json(const JsonMember& member);
// Wherever a run can have a command: its label, metadata and names of processes and threads.
void mask_secrets(Run& run);
void mask_secrets(SpilledRun& spilled);

}  // namespace warpsight
