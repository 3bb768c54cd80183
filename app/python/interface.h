#pragma once

#include <cstddef>

// All that libwarpsight.so exports. python/warpsight/_engine.py calls it through ctypes, so one
// build serves every Python, and no C++ type or exception meets those of PyTorch.
namespace warpsight::python {
class Call;
}

extern "C" {

int warpsight_main(int argc, char** argv);

// One command line. Null if there is no memory.
warpsight::python::Call* warpsight_new_call(const char* const* words, std::size_t count,
                                            bool wants_html);
void warpsight_free_call(warpsight::python::Call* call);
// Makes the input `name` stand for what `opener`, a finished call, has opened.
void warpsight_lend(warpsight::python::Call* call, const char* name,
                    const warpsight::python::Call* opener);
// Gives the exit status. With `keeps_inputs`, the call can then lend what it has opened.
int warpsight_run(warpsight::python::Call* call, bool keeps_inputs);
// From any thread.
void warpsight_cancel(warpsight::python::Call* call);
// What it wrote to stream 1 or 2. That lives as long as the call.
const char* warpsight_output(const warpsight::python::Call* call, int stream, std::size_t* size);
}
