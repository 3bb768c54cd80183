#include "storage/import/core/whole_text.h"

namespace warpsight {

std::string whole_text(Input& input, std::size_t most) {
  std::string text;
  for (std::size_t wanted = Input::kHeadSize;; wanted += wanted / 2) {
    const std::size_t had = text.size();
    text.resize(wanted);
    text.resize(had + input.read(std::span(text).subspan(had)));
    if (text.size() < wanted || text.size() > most) return text;
  }
}

}  // namespace warpsight
