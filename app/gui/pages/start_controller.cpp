#include "app/gui/pages/page_controller.h"
#include "app/gui/workspace/documents.h"
#include "views/pages/start/start_page.h"

namespace warpsight {
namespace {

class StartController : public PageController {
 public:
  explicit StartController(const PageContext& context) : PageController(context) {
    Documents* files = &context.documents;
    connect(page_, &StartPage::open_requested, files, &Documents::ask_to_open);
    connect(page_, &StartPage::paste_requested, files, &Documents::open_clipboard);
    connect(page_, &StartPage::record_requested, this,
            [this] { emit workspace().page_wanted("record"); });
    connect(page_, &StartPage::pair_requested, this,
            [files] { files->open_sample(Documents::Sample::Pair); });
    connect(page_, &StartPage::gpu_run_requested, this,
            [files] { files->open_sample(Documents::Sample::Gpu); });
    connect(page_, &StartPage::file_requested, this,
            [files](const QString& path) { files->open_files({path}); });
    connect(files, &Documents::recent_files_changed, this, &PageController::show);
  }

  QWidget* widget() const override { return page_; }
  void show() override { page_->list_recent_files(Documents::recent_files()); }
  std::vector<RunPtr> runs_on_show() const override { return {}; }

 private:
  StartPage* page_ = new StartPage;
};

}  // namespace

PageController* make_start_page(const PageContext& context) {
  return new StartController(context);
}

}  // namespace warpsight
