#include "app/python/interface.h"

#include "app/cli/commands.h"
#include "app/python/block_recorder.h"
#include "app/python/call.h"

using warpsight::python::Call;

int warpsight_main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words[0] == warpsight::python::kRecordBlocks)
    return warpsight::python::record_blocks({words.begin() + 1, words.end()});
  return warpsight::cli::run_in_terminal(words);
}

Call* warpsight_new_call(const char* const* words, std::size_t count, bool wants_html) {
  try {
    return new Call({words, words + count}, wants_html);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void warpsight_free_call(Call* call) {
  delete call;
}

void warpsight_lend(Call* call, const char* name, const Call* opener) {
  call->lend(name, *opener);
}

int warpsight_run(Call* call, bool keeps_inputs) {
  return call->run(keeps_inputs);
}

void warpsight_cancel(Call* call) {
  call->cancel();
}

const char* warpsight_output(const Call* call, int stream, std::size_t* size) {
  const std::string_view text = stream == 1 ? call->out() : call->err();
  *size = text.size();
  return text.data();
}
