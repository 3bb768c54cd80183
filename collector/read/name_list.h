#pragma once

#include <string>
#include <string_view>

#include "storage/model/spilled_column.h"

namespace warpsight::spool {

// The texts of all Name records. There can be one for each event, since PyTorch's emit_nvtx puts a
// sequence number in every name.
class NameList {
 public:
  explicit NameList(Scratch& scratch) : places_(scratch), words_(scratch) {}

  std::size_t size() const { return places_.size(); }
  void push_back(std::string_view text);
  std::string operator[](std::size_t index) const;

 private:
  struct Place {
    std::size_t first_word = 0;
    std::size_t size = 0;
  };

  SpilledList<Place> places_;
  SpilledList<std::uint64_t> words_;
};

}  // namespace warpsight::spool
