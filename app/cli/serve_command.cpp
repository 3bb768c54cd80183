#include "app/cli/commands.h"
#include "app/engine/server/serve.h"

namespace warpsight::cli {

int serve_command(const Options& /*options*/, Console& /*console*/) {
  remote::serve();
  return kDone;
}

}  // namespace warpsight::cli
