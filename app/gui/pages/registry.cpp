#include "app/gui/pages/registry.h"

#include <array>

// Declares and calls the function that a page's file defines, so that the file needs no header.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MADE_BY(function)                                \
  [](const PageContext& context) {                       \
    extern PageController* function(const PageContext&); \
    return function(context);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace warpsight {

std::span<const PageKind> page_kinds() {
  using enum PageNeeds;
  static constexpr auto kPages = std::to_array<PageKind>({
      {"start", "Start", "", NoRuns, MADE_BY(make_start_page)},
      {"browse", "Browse", "Ctrl+9", APreview, MADE_BY(make_browse_page)},
      {"overview", "&Overview", "Ctrl+0", ARun, MADE_BY(make_overview_page)},
      {"timeline", "Timeline", "Ctrl+1", ARun, MADE_BY(make_timeline_page)},
      {"path", "&Path", "Ctrl+7", ARun, MADE_BY(make_path_page)},
      {"layers", "&Layers", "Ctrl+5", ARun, MADE_BY(make_layers_page)},
      {"kernels", "&Kernels", "Ctrl+3", ARun, MADE_BY(make_kernels_page)},
      {"roofline", "Roofline", "Ctrl+6", ARun, MADE_BY(make_roofline_page)},
      {"memory", "&Memory", "Ctrl+8", ARun, MADE_BY(make_memory_page)},
      {"compare", "&Compare", "Ctrl+2", TwoRuns, MADE_BY(make_compare_page)},
      {"sql", "S&QL", "Ctrl+4", ARun, MADE_BY(make_sql_page)},
      {"record", "&Record", "Ctrl+R", Nothing, MADE_BY(make_record_page)},
  });
  return kPages;
}

}  // namespace warpsight

#undef MADE_BY
