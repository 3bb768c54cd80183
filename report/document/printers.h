#pragma once

#include <string>

#include "report/document/document.h"

// The printers behind printed(). Each is a visitor with a function for every kind of block.
namespace warpsight {

std::string document_as_text(const Document& document);
std::string document_as_markdown(const Document& document);
// One file, with no scripts or links.
std::string document_as_html(const Document& document);
Drawing document_as_drawing(const Document& document);

std::string plain_text_of(const Prose& prose);
std::string html_of(const Prose& prose);
// Faster or slower for a change, and plain for any other cell.
Ink ink_of_cell(const Cell& cell, Unit unit);

}  // namespace warpsight
