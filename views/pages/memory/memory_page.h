#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "analysis/memory/memory_bands.h"
#include "report/pages/memory_report.h"
#include "views/tables/table_menu.h"

class QBoxLayout;
class QButtonGroup;
class QComboBox;
class QLabel;

namespace warpsight {

class BackgroundTask;
class DrawingView;
class FilterBox;
class MemoryView;
class TableView;

// A run's memory over time, and what is alive at one moment. The chart, the table and the details
// follow each other.
class MemoryPage : public QWidget {
  Q_OBJECT

 public:
  MemoryPage();

  void show_profile(std::shared_ptr<const MemoryProfile> profile);
  // Shows a line of text in its place, and lets go of the run.
  void show_message(const QString& text);
  void go_to_peak();

  FilterBox* filter_box() const { return filter_; }
  TableSnapshot snapshot() const;
  // Empty while a message is shown.
  DocumentSource document_source() const;

 signals:
  void event_chosen(warpsight::EventId op);

 private:
  // The first four are those of MemoryGrouping.
  enum Tab : std::uint8_t { Lines, Kinds, Layers, Ops, Blocks, Segments };

  // What is on show. It is worked out off the window's thread.
  struct Sheet {
    std::shared_ptr<const MemoryProfile> profile;
    std::shared_ptr<const MemoryBands> bands;
    MemoryMoment moment;
    std::vector<MemoryRow> rows;
    std::string headline;
    std::vector<std::string> notes;

    const MemoryPool& pool() const { return bands->pool(); }
  };

  QWidget* make_top();
  QWidget* make_table_bar();
  void choose_pool(std::size_t pool, MaybeNanos time = {});
  // Shows `time_` of `pool_`, and then the row of `band`.
  void refresh(std::optional<std::size_t> band = {});
  void show_sheet(std::shared_ptr<const Sheet> sheet, std::optional<std::size_t> band);
  void fill_table();
  void choose_row(std::optional<std::size_t> row);
  std::optional<MemoryPool::Block> block_of_row(std::size_t row) const;
  void add_block_details(MemoryPool::Block block, const QString& title);
  void add_findings();

  std::shared_ptr<const MemoryProfile> profile_;
  std::shared_ptr<const Sheet> sheet_;
  std::size_t pool_ = 0;
  Nanos time_ = 0;
  MemoryGrouping grouping_ = MemoryGrouping::Line;
  QLabel* headline_;
  QComboBox* pools_;
  MemoryView* chart_;
  DrawingView* segments_;
  QBoxLayout* details_;
  QButtonGroup* tabs_;
  QLabel* moment_;
  QWidget* peak_link_;
  FilterBox* filter_;
  TableView* table_;
  QWidget* body_;
  BackgroundTask* task_;
  BackgroundTask* stack_task_;
};

}  // namespace warpsight
