#pragma once

namespace warpsight::remote {

// Answers one question of a Warpsight on another machine, over standard input and output. When the
// input ends, it cancels its work.
void serve();

}  // namespace warpsight::remote
