#pragma once

#include <string>
#include <string_view>

namespace warpsight {

struct MangledReading {
  std::string text;         // In the GNU demangler's spelling, as far as the name could be read.
  std::string_view unread;  // What came after that.
  bool complete = false;
  bool too_large = false;  // Back references made it grow beyond any real name.
};

// Reads the part of the Itanium C++ mangling that kernels use, from a name that begins with "_Z".
//
// The C++ library's demangler gives nothing for a name that is cut off, is longer than about 1,024
// characters (CUTLASS) or has a type newer than itself (__bf16). This one gives what it has when it
// can go no further, in time proportional to the name's length. It reads no expressions.
MangledReading read_mangled(std::string_view name);

}  // namespace warpsight
