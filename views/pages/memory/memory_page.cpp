#include "views/pages/memory/memory_page.h"

#include <QButtonGroup>
#include <QScrollArea>
#include <QSplitter>
#include <algorithm>

#include "analysis/memory/memory_sources.h"
#include "analysis/memory/memory_wording.h"
#include "base/units.h"
#include "report/tables/memory_columns.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/stack_view.h"
#include "views/common/widgets.h"
#include "views/pages/memory/memory_view.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"

namespace warpsight {

MemoryPage::MemoryPage()
    : headline_(named("memory_headline", paragraph({}, "title"))),
      pools_(named("memory_device", new Choice)),
      chart_(named("memory_chart", new MemoryView)),
      segments_(named("memory_segments", new DrawingView(
                                             [this](double width, double height) {
                                               return sheet_ && tabs_->checkedId() == Segments
                                                          ? segments_chart(*sheet_->bands,
                                                                           sheet_->moment, width,
                                                                           height)
                                                          : Drawing();
                                             },
                                             false))),
      details_(column_layout(nullptr, {}, 6)),
      tabs_(new QButtonGroup(this)),
      moment_(named("memory_moment", new LineLabel({}, "quiet"))),
      peak_link_(button(tr("Back to the peak"), "link", [this] { go_to_peak(); })),
      filter_(new FilterBox),
      table_(named("memory_table", new TableView)),
      body_(
          splitter_of(Qt::Vertical, make_top(), column_of({make_table_bar(), table_}), {330, 240})),
      task_(new BackgroundTask(this)),
      stack_task_(new BackgroundTask(this)) {
  pools_->setAccessibleName(tr("Device"));
  pools_->setFixedWidth(190);
  QHBoxLayout* head = row_layout(nullptr, {16, 10, 16, 6}, 12, {{headline_, 1}, pools_});
  column_layout(this, {}, 0, {head, {body_, 1}, kStretch});
  (new TableMenu(this, [this] { return snapshot(); }))->attach_to(table_);
  table_->set_empty_text(tr("No block that is alive at this moment matches."));
  setFocusProxy(table_);

  connect(pools_, &QComboBox::activated, this,
          [this](int pool) { choose_pool(static_cast<std::size_t>(pool)); });
  connect(filter_, &FilterBox::changed, this, &MemoryPage::fill_table);
  connect(tabs_, &QButtonGroup::idClicked, this, [this](int tab) {
    if (tab < Blocks) grouping_ = static_cast<MemoryGrouping>(tab);
    refresh();
  });
  connect(chart_, &MemoryView::moment_chosen, this,
          [this](Nanos time, std::optional<std::size_t> band) {
            time_ = time;
            refresh(band);
          });
  connect(table_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { choose_row(place.row); });
  connect(table_, &TableView::activated, this, [this](const QModelIndex& index) {
    if (!sheet_ || table_->is_replacing()) return;
    const std::optional<MemoryPool::Block> block = block_of_row(table_->table().row_at(index).row);
    if (block && sheet_->pool()[*block].op != kNoEvent)
      emit event_chosen(sheet_->pool()[*block].op);
  });
  segments_->on_choice([this](std::size_t segment) {
    if (table_->is_replacing()) return;
    table_->mark_row(segment);
    choose_row(segment);
  });
}

QWidget* MemoryPage::make_top() {
  chart_->setMinimumSize(320, 170);
  segments_->setAccessibleName(tr("Segments"));
  segments_->setMinimumSize(320, 48);
  segments_->hide();
  auto* side = named("memory_details", new QWidget);
  column_layout(side, {8, 0, 8, 6}, 0, {details_, {kStretch, 1}});
  auto* top = new QWidget;
  row_layout(top, {12, 2, 8, 6}, 12,
             {{column_layout(nullptr, {}, 6, {{chart_, 2}, {segments_, 1}}), 13},
              {scroll_vertically(new QScrollArea, side), 7}});
  return top;
}

QWidget* MemoryPage::make_table_bar() {
  QWidget* bar = surface("panel");
  QHBoxLayout* row = row_layout(bar, {10, 6, 10, 6}, 6);
  for (const QString& title :
       {tr("Lines"), tr("Kinds"), tr("Layers"), tr("Ops"), tr("Blocks"), tr("Segments")})
    row->addWidget(tab_button(tabs_, title, "tab"));
  add_items(row, {{filter_, 1}, moment_, peak_link_});
  tabs_->button(Lines)->setChecked(true);
  return bar;
}

void MemoryPage::show_message(const QString& text) {
  task_->cancel();
  stack_task_->cancel();
  profile_.reset();
  sheet_.reset();
  headline_->setText(text);
  table_->show_data({}, {});
  chart_->show_bands(nullptr, nullptr);
  segments_->redraw();
  clear_layout(details_);
  pools_->hide();
  body_->hide();
}

void MemoryPage::show_profile(std::shared_ptr<const MemoryProfile> profile) {
  if (profile->pools.empty()) return show_message(qt(kNoAllocations));
  profile_ = std::move(profile);
  pools_->clear();
  for (const MemoryPool& pool : profile_->pools)
    pools_->addItem(one_line(pool.name + " · " + format_bytes(pool.peak)));
  pools_->setVisible(pools_->count() > 1);
  choose_pool(profile_->findings.empty() ? 0 : profile_->findings[0].pool);
}

void MemoryPage::choose_pool(std::size_t pool, MaybeNanos time) {
  pool_ = pool;
  pools_->setCurrentIndex(static_cast<int>(pool));
  const MemoryPool& chosen = profile_->pools[pool];
  time_ = time.value_or(chosen.peak_time);
  const auto any_has = [&](std::string MemorySource::*part) {
    return std::ranges::any_of(chosen.sources,
                               [&](const MemorySource& each) { return !(each.*part).empty(); });
  };
  tabs_->button(Layers)->setVisible(any_has(&MemorySource::layer));
  tabs_->button(Ops)->setVisible(any_has(&MemorySource::op));
  tabs_->button(Segments)->setVisible(std::ranges::any_of(chosen.segments, [&](std::uint32_t i) {
    return chosen.timeline->allocations[i].address != 0;
  }));
  const bool has_lines =
      std::ranges::any_of(chosen.sources, [](const MemorySource& each) { return !!each.line; });
  tabs_->button(Lines)->setVisible(has_lines);
  if (tabs_->button(static_cast<int>(grouping_))->isHidden()) grouping_ = MemoryGrouping::Kind;
  if (tabs_->checkedButton()->isHidden())
    tabs_->button(static_cast<int>(grouping_))->setChecked(true);
  refresh();
}

void MemoryPage::go_to_peak() {
  if (profile_) choose_pool(pool_);
}

void MemoryPage::refresh(std::optional<std::size_t> band) {
  if (!profile_) return;
  table_->expect_data();
  task_->start([this, profile = profile_, last = sheet_, index = pool_, by = grouping_,
                time = time_, band](Progress&) {
    const MemoryPool& pool = profile->pools[index];
    const bool is_same_pool = last && &last->pool() == &pool;
    auto sheet = std::make_shared<Sheet>();
    sheet->profile = profile;
    sheet->bands = is_same_pool && last->bands->grouping() == by
                       ? last->bands
                       : std::make_shared<const MemoryBands>(pool, by);
    sheet->moment = memory_at(pool, time);
    sheet->rows = memory_rows(pool, sheet->moment, by);
    sheet->headline = is_same_pool
                          ? last->headline
                          : memory_headline(*profile, pool, memory_at(pool, pool.peak_time));
    sheet->notes = is_same_pool ? last->notes : memory_notes(*profile, pool);
    return [this, sheet, band] { show_sheet(sheet, band); };
  });
}

void MemoryPage::show_sheet(std::shared_ptr<const Sheet> sheet, std::optional<std::size_t> band) {
  sheet_ = std::move(sheet);
  const bool is_peak = sheet_->moment.time == sheet_->pool().peak_time;
  headline_->setText(one_line(sheet_->headline));
  moment_->setText(tr("%1 alive at %2")
                       .arg(qt(format_bytes(sheet_->moment.allocated)),
                            !sheet_->pool().has_history() ? tr("the snapshot")
                            : is_peak                     ? tr("the peak")
                                      : qt(describe_moment(*profile_, sheet_->moment.time))));
  peak_link_->setVisible(!is_peak);
  body_->show();
  chart_->show_bands(profile_, sheet_->bands);
  segments_->setVisible(tabs_->checkedId() == Segments);
  segments_->redraw();
  fill_table();

  std::optional<std::size_t> row;
  const std::vector<MemoryBands::Band>& bands = sheet_->bands->bands();
  if (band && *band < bands.size() && tabs_->checkedId() < Blocks) {
    const auto found = std::ranges::find(sheet_->rows, bands[*band].group, &MemoryRow::group);
    if (found != sheet_->rows.end()) row = static_cast<std::size_t>(found - sheet_->rows.begin());
  }
  table_->mark_row(row);
  choose_row(row);
}

void MemoryPage::fill_table() {
  if (!sheet_ || task_->is_running()) return;
  const std::shared_ptr<const Sheet> sheet = sheet_;
  const MemoryPool& pool = sheet->pool();
  const auto colour = [sheet](MemoryPool::Block block) {
    return band_colour(*sheet->bands, sheet->bands->band_of_source(block.source));
  };
  const NameFilter& filter = filter_->filter();
  TableData content;
  if (tabs_->checkedId() == Segments) {
    content = table_data(segment_columns(), {sheet, &sheet->moment.segments});
  } else if (tabs_->checkedId() == Blocks) {
    const std::vector<MemoryPool::Block>& blocks = sheet->moment.blocks;
    content = table_data(without_empty(block_columns(pool), blocks), {sheet, &blocks});
    content.swatch = [sheet, colour](std::size_t row) { return colour(sheet->moment.blocks[row]); };
    std::vector<bool> accepts;
    accepts.reserve(pool.sources.size());
    for (const MemorySource& source : pool.sources)
      accepts.push_back(filter.accepts(describe_source(source)) ||
                        filter.accepts(memory_kind_name(source.kind)));
    content.show_only([&](std::size_t row) { return accepts[blocks[row].source]; });
  } else {
    const auto columns =
        memory_row_columns(pool, sheet->bands->grouping(), sheet->moment.allocated);
    content = table_data(without_empty(columns, sheet->rows), {sheet, &sheet->rows});
    content.swatch = [sheet, colour](std::size_t row) { return colour(sheet->rows[row].largest); };
    content.show_only([&](std::size_t row) { return filter.accepts(sheet->rows[row].name); });
  }
  content.bar_keys = {"bytes", "unused_bytes"};
  content.narrow_keys = {"kind"};
  filter_->setEnabled(tabs_->checkedId() != Segments);
  table_->show_data(std::move(content), tabs_->checkedId() == Segments ? "unused_bytes" : "");
}

std::optional<MemoryPool::Block> MemoryPage::block_of_row(std::size_t row) const {
  if (tabs_->checkedId() < Blocks) return sheet_->rows[row].largest;
  if (tabs_->checkedId() == Blocks) return sheet_->moment.blocks[row];
  const std::vector<MemoryPool::Block>& blocks = sheet_->moment.segments[row].blocks;
  if (blocks.empty()) return std::nullopt;
  return std::ranges::max(blocks, {},
                          [this](MemoryPool::Block block) { return sheet_->pool()[block].bytes; });
}

void MemoryPage::choose_row(std::optional<std::size_t> row) {
  stack_task_->cancel();
  clear_layout(details_);
  const bool is_segment = tabs_->checkedId() == Segments;
  const std::optional<MemoryPool::Block> block = row ? block_of_row(*row) : std::nullopt;
  if (block) {
    add_block_details(*block, tabs_->checkedId() == Blocks ? tr("BLOCK")
                              : is_segment                 ? tr("THE SEGMENT'S LARGEST BLOCK")
                                                           : tr("ONE OF ITS BLOCKS"));
  }
  chart_->mark(sheet_->moment.time,
               block ? std::optional(sheet_->bands->band_of_source(block->source)) : std::nullopt);
  segments_->outline(is_segment ? row : std::nullopt);
  add_findings();
  if (!sheet_->moment.segments.empty()) {
    details_->addWidget(new LineLabel(tr("SEGMENTS"), "section"));
    details_->addWidget(paragraph(qt(describe_segments(sheet_->moment))));
  }
  for (const std::string& note : sheet_->notes)
    details_->addWidget(paragraph(one_line(note), "quiet"));
  details_->addWidget(paragraph(qt(kKindsAreInferred), "quiet"));
}

void MemoryPage::add_block_details(MemoryPool::Block block, const QString& title) {
  const Allocation made = sheet_->pool()[block];
  details_->addWidget(new LineLabel(title, "section"));
  details_->addWidget(
      named("memory_block", paragraph(one_line(describe_block(sheet_->pool(), block)))));
  if (made.op != kNoEvent) {
    details_->addLayout(row_layout(
        nullptr, {}, 0,
        {button(tr("Show in timeline"), "link", [this, op = made.op] { emit event_chosen(op); }),
         kStretch}));
  }
  auto* stack = new StackView;
  details_->addWidget(stack);
  stack_task_->start([stack, run = profile_->run, made](Progress&) {
    return
        [stack, frames = stack_of_allocation(*run->timeline, made)] { stack->set_frames(frames); };
  });
}

void MemoryPage::add_findings() {
  for (const MemoryFinding& finding : profile_->findings) {
    details_->addWidget(named("memory_finding", paragraph(one_line(finding.title), "warning")));
    details_->addWidget(paragraph(one_line(finding.evidence)));
    details_->addWidget(paragraph(one_line(finding.advice), "quiet"));
    const auto show_it = [this, pool = finding.pool, time = finding.time] {
      choose_pool(pool, time);
    };
    details_->addLayout(row_layout(
        nullptr, {}, 0, {button(tr("Show what is alive then"), "link", show_it), kStretch}));
  }
}

TableSnapshot MemoryPage::snapshot() const {
  return snapshot_of(*table_);
}

DocumentSource MemoryPage::document_source() const {
  if (!sheet_) return {};
  const bool is_peak = time_ == profile_->pools[pool_].peak_time;
  const MemoryRequest request{grouping_, is_peak ? MaybeNanos() : time_, pool_};
  return [profile = profile_, request](const ReportOptions& options) {
    return memory_document(*profile, request, options);
  };
}

}  // namespace warpsight
