#pragma once

#include "storage/model/diagnostics.h"
#include "storage/model/summary.h"

// What a PyTorch table does not say about its rows, and that takes the whole table to work out.
namespace warpsight::text {

// Sets the kind of each row, and makes unknown the zeros that stand for "does not apply".
void classify_torch_rows(Summary& summary);

// Reports RowsCut if the rows fall short of a footer by more than their rounding explains.
void check_torch_totals(const Summary& summary, Diagnostics& diagnostics);

}  // namespace warpsight::text
