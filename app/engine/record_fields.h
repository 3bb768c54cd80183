#pragma once

#include "app/engine/fields/json_fields.h"
#include "app/engine/record_order.h"

// The messages of a recording on a host.
namespace warpsight::fields_of {

template <class Io>
void fields(Io& io, collector::Capture& capture) {
  using collector::Capture;
  for (const auto& [key, member] : std::initializer_list<std::pair<const char*, bool Capture::*>>{
           {"cuda", &Capture::cuda},
           {"nvtx", &Capture::nvtx},
           {"torch", &Capture::torch},
           {"samples", &Capture::samples},
           {"python", &Capture::python},
           {"gc", &Capture::gc},
           {"modules", &Capture::modules},
           {"compile", &Capture::compile},
           {"shapes", &Capture::shapes},
           {"stacks", &Capture::stacks},
           {"memory", &Capture::memory},
           {"then_stop", &Capture::then_stop},
           {"between_profiler_calls", &Capture::between_profiler_calls}})
    io(key, capture.*member);
  io("delay", capture.delay);
  io("duration", capture.duration);
  io("steps", capture.steps);
}

template <class Io>
void fields(Io& io, RecordOrder& order) {
  io("program", order.program);
  io("arguments", order.arguments);
  io("folder", order.folder);
  io("environment", order.environment);
  io("output_folder", order.output_folder);
  io("capture", order.capture);
}

template <class Io>
void fields(Io& io, RecordOutcome& outcome) {
  io("status", outcome.ending.status);
  io("signal", outcome.ending.signal);
  io("input", outcome.input);
  io("events", outcome.events);
  io("remarks", outcome.remarks);
  io("was_stopped", outcome.was_stopped);
}

template <class Io>
void fields(Io& io, spool::LiveCounts::Row& row) {
  io("name", row.name);
  io.named("kind", row.kind, kind_name, kKinds.size());
  io("calls", row.calls);
  io("total", row.total);
}

template <class Io>
void fields(Io& io, spool::LiveCounts& counts) {
  for (const Kind kind : kKinds) {
    std::int64_t count = counts.events.contains(kind) ? counts.events.at(kind) : 0;
    io(kind_name(kind), count);
    if (Io::kReads && count > 0) counts.events[kind] = count;
  }
  io("top", counts.top);
}

}  // namespace warpsight::fields_of
