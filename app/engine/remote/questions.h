#pragma once

#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "app/engine/fields/json_fields.h"
#include "app/engine/remote/fetch.h"

// What `warpsight serve` is asked about files, and what it answers.
namespace warpsight::remote {

struct RunsQuestion {
  std::string path;
  Scope scope;
  bool wants_digests = false;
  std::string known_stamp;  // Of the answer in the cache.
};

// It follows the "data" of a .warpsight file, packed with zstd. There is none for a known stamp.
struct RunsAnswer {
  std::string stamp;  // It changes with the input's files, and with the far side's program.
  std::string path;   // Absolute.
  std::vector<std::string> passed_over;
};

}  // namespace warpsight::remote

namespace warpsight::fields_of {

template <class Io>
void fields(Io& io, remote::RunsQuestion& question) {
  io("path", question.path);
  io("from", question.scope.from);
  io("to", question.scope.to);
  io("step", question.scope.step);
  io("step_range", question.scope.step_range);
  io("wants_digests", question.wants_digests);
  io("known_stamp", question.known_stamp);
}

template <class Io>
void fields(Io& io, remote::RunsAnswer& answer) {
  io("stamp", answer.stamp);
  io("path", answer.path);
  io("passed_over", answer.passed_over);
}

template <class Io>
void fields(Io& io, remote::Listing::Entry& entry) {
  io("name", entry.name);
  io("bytes", entry.bytes);
}

template <class Io>
void fields(Io& io, remote::Listing& listing) {
  io("folder", listing.folder);
  io("entries", listing.entries);
}

}  // namespace warpsight::fields_of
