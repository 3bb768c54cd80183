#pragma once

#include <pthread.h>

#include "collector/spool/shared.h"

// This library runs inside other people's programs. So it needs nothing but libc, throws nothing,
// prints nothing, keeps no file open, and has no objects to destroy at exit.
namespace warpsight::inject {

#define WARPSIGHT_EXPORT extern "C" __attribute__((visibility("default")))

// Joins the recording that the environment names, once. If there is none, the caller must do
// nothing.
bool join_session();

// Set once join_session() has succeeded.
extern constinit spool::Control* control;  // NOLINT(bugprone-dynamic-static-initializers)
const char* session_folder();

inline spool::Ticks now() {
  return spool::ticks_now(*control);
}

class Locked {
 public:
  explicit Locked(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace warpsight::inject
