#pragma once

#include <cstdint>
#include <span>

namespace warpsight {

class PageController;
struct PageContext;

// When a page is on offer. One that needs a run shows the current one, beside the list of runs.
enum class PageNeeds : std::uint8_t { NoRuns, Nothing, APreview, ARun, TwoRuns };

struct PageKind {
  const char* name;   // For --view, and for Workspace::page_wanted().
  const char* title;  // Of its button and its entry in the View menu. '&' marks its own menu's key.
  const char* keys;
  PageNeeds needs;
  PageController* (*make)(const PageContext&);
};

// Every page of the window, in the order of their buttons.
std::span<const PageKind> page_kinds();

}  // namespace warpsight
