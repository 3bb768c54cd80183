#pragma once

#include <map>
#include <memory>
#include <sstream>

#include "app/cli/host.h"

namespace warpsight::python {

// A command line that runs inside Python's process.
class Call : public cli::Host {
 public:
  Call(std::vector<std::string> words, bool wants_html)
      : words_(std::move(words)), wants_html_(wants_html) {}

  void lend(const std::string& name, const Call& opener) { lent_[name] = opener.kept_; }
  int run(bool keeps_inputs) noexcept;
  void cancel() { stop_.request_stop(); }
  std::string_view out() const { return out_.view(); }
  std::string_view err() const { return err_.view(); }

  std::stop_token stop_token() const override { return stop_.get_token(); }
  bool wants_html() const override { return wants_html_; }
  Profile open(const std::vector<std::string>& inputs, Progress& progress,
               const Scope& scope) override;
  RunQueries* queries_on(const std::vector<RunPtr>& runs) override;

 private:
  struct Kept {
    explicit Kept(Profile opened) : profile(std::move(opened)), queries(profile.runs) {}

    Profile profile;
    RunQueries queries;
  };

  std::vector<std::string> words_;
  bool wants_html_;
  bool keeps_inputs_ = false;
  std::stop_source stop_;
  std::map<std::string, std::shared_ptr<Kept>> lent_;
  std::shared_ptr<Kept> kept_;
  std::ostringstream out_;
  std::ostringstream err_;
};

}  // namespace warpsight::python
