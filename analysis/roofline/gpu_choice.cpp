#include "analysis/roofline/gpu_choice.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "analysis/names/traits.h"
#include "base/error.h"
#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

using GpuWords = std::set<std::string>;
using GpuModels = std::vector<const GpuModel*>;

constexpr double kGiB = 1 << 30;

GpuWords words_of_gpu(std::string_view name) {
  std::string text = to_lower(name);
  std::ranges::replace_if(
      text, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); }, ' ');
  GpuWords words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.insert(word);
  return words;
}

GpuWords needed_words(const GpuModel& model) {
  GpuWords words = words_of_gpu(model.name);
  std::erase_if(words,
                [](const std::string& word) { return word == "sxm" || word.ends_with("gb"); });
  return words;
}

// Keeps those that pass, unless none does.
template <class Test>
void prefer(GpuModels& models, const Test& passes) {
  if (std::ranges::any_of(models, passes)) std::erase_if(models, std::not_fn(passes));
}

GpuModels models_named(std::string_view name) {
  const GpuWords words = words_of_gpu(name);
  GpuModels found;
  for (const GpuModel& model : gpu_models()) {
    const GpuWords needed = needed_words(model);
    // With one of these words more, it is another chip or has another clock.
    const auto is_other = [&](const char* word) {
      return words.contains(word) && !needed.contains(word);
    };
    if (std::ranges::includes(words, needed) &&
        std::ranges::none_of(
            std::array{"ti", "super", "d", "laptop", "mobile", "max", "pcie", "nvl"}, is_other))
      found.push_back(&model);
  }
  prefer(found,
         [&](const GpuModel* model) { return words.contains(fmt::format("{}gb", model->memory)); });
  return found;
}

// The driver keeps some memory, and ECC on GDDR takes a sixteenth.
bool has_memory_of(const GpuModel& model, const DeviceProperties& device) {
  if (model.memory == 0 || device.memory.value_or(0) <= 0) return true;
  const double share = static_cast<double>(*device.memory) / kGiB / model.memory;
  return share > 0.88 && share < 1.02;
}

GpuModels models_like(const DeviceProperties& device) {
  GpuModels found;
  for (const GpuModel& model : gpu_models()) {
    if (device.major == model.family->major && device.minor == model.family->minor &&
        device.sms == model.sms && device.memory > 0 && has_memory_of(model, device))
      found.push_back(&model);
  }
  return found;
}

// Whether it makes little difference which of them it is.
bool are_alike(const GpuModels& models) {
  return !models.empty() && std::ranges::all_of(models, [&](const GpuModel* model) {
    return std::abs(model->fp16 / models[0]->fp16 - 1) < 0.06 &&
           std::abs(model->bandwidth / models[0]->bandwidth - 1) < 0.06;
  });
}

std::string names_of(const GpuModels& models, std::string_view between) {
  std::vector<std::string_view> names;
  for (const GpuModel* model : models) names.push_back(model->name);
  return fmt::format("{}", fmt::join(names, between));
}

// A MIG instance has its own SMs, and whole eighths of the memory with their bandwidth and cache.
ChosenGpu mig_instance(const GpuModel& model, const DeviceProperties& device) {
  GpuPeaks peaks = model.peaks();
  const double of_sms = static_cast<double>(*device.sms) / static_cast<double>(model.sms);
  const double eighths = std::round(static_cast<double>(*device.memory) / kGiB / model.memory * 8);
  for (double& rate : peaks.flop_rates) rate *= of_sms;
  peaks.bandwidth *= eighths / 8;
  peaks.cache *= eighths / 8;
  peaks.name += " (MIG)";
  return {peaks,
          fmt::format("The device is a MIG instance, with {} of {} SMs and {}/8 of the memory.",
                      *device.sms, model.sms, eighths)};
}

ChosenGpu recognised_gpu(const Device& device) {
  const auto properties = parse_args<DeviceProperties>(device.properties);
  GpuModels named = models_named(device.name);
  if (contains(device.name, " MIG ") && named.size() == 1 && named[0]->memory > 0 &&
      properties.sms > 0 && properties.memory > 0)
    return mig_instance(*named[0], properties);
  std::erase_if(named, [&](const GpuModel* model) {
    const auto sms = static_cast<double>(properties.sms.value_or(model->sms));
    return contains(device.name, " MIG ") || !has_memory_of(*model, properties) ||
           std::abs(sms / static_cast<double>(model->sms) - 1) > 0.09;
  });
  prefer(named, [&](const GpuModel* model) { return properties.sms == model->sms; });
  if (are_alike(named)) return {named[0]->peaks()};

  const GpuModels like = models_like(properties);
  // Drivers that are older than a GPU, and boards that were not sold, give it no real name.
  const bool has_no_name =
      device.name.empty() ||
      contains_any(device.name, {"Graphics Device", "Radeon Graphics", " PG5"});
  if (has_no_name && are_alike(like))
    return {like[0]->peaks(), "The GPU is told by its compute capability, SMs and memory."};
  std::string note = device.name.empty() ? "The profile does not name its GPU."
                                         : "The limits of " + device.name + " are not known.";
  if (!like.empty()) note += " Its SMs and memory are those of " + names_of(like, " or ") + ".";
  return {{}, note};
}

struct GivenLimits {
  const GpuModel* model = nullptr;
  std::vector<std::pair<std::string, double>> figures;
};

// Where a figure goes, and what its unit is. Null for an unknown key.
std::pair<double*, double> figure_in(GpuPeaks& peaks, std::string_view key) {
  if (key == "bandwidth") return {&peaks.bandwidth, 1e9};
  if (key == "cache") return {&peaks.cache, 1 << 20};
  const auto at =
      static_cast<std::size_t>(std::ranges::find(kPrecisionNames, key) - kPrecisionNames.begin());
  return {at < kPrecisionNames.size() ? &peaks.flop_rates[at] : nullptr, 1e12};
}

GivenLimits parse_limits(std::string_view given) {
  std::string text(given);
  std::ranges::replace(text, ',', ' ');
  GivenLimits limits;
  std::string name;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos) {
      name.append(name.empty() ? "" : " ").append(word);
      continue;
    }
    const std::string key = to_lower(word.substr(0, sign));
    const MaybeInteger millionths = parse_scaled(word.substr(sign + 1), 6);
    if (GpuPeaks any; figure_in(any, key).first == nullptr || millionths <= 0) {
      throw Error(
          fmt::format("'{}' is not a limit. Give a number above 0 for bandwidth in GB/s, "
                      "cache in MiB, or any of {} in TFLOP/s",
                      word, fmt::join(kPrecisionNames, ", ")));
    }
    limits.figures.emplace_back(key, static_cast<double>(millionths.value_or(0)) / 1e6);
  }
  if (name.empty()) return limits;
  GpuModels models = models_named(name);
  if (!models.empty() && !are_alike(models))
    throw Error(fmt::format("'{}' may be {}", name, names_of(models, " or ")));
  if (models.empty()) {
    for (const GpuModel& model : gpu_models()) models.push_back(&model);
    throw Error(
        fmt::format("'{}' is not a known GPU. Give its figures, as in bf16=989 "
                    "bandwidth=3350, or one of: {}",
                    name, names_of(models, ", ")));
  }
  limits.model = models[0];
  return limits;
}

ChosenGpu with_limits(ChosenGpu gpu, const Device& device, const GivenLimits& limits) {
  if (limits.model != nullptr) gpu = {limits.model->peaks(), "The GPU is the one that you gave."};
  if (limits.figures.empty()) return gpu;
  const bool was_known = gpu.peaks.is_known();
  for (const auto& [key, value] : limits.figures) {
    const auto [figure, unit] = figure_in(gpu.peaks, key);
    *figure = value * unit;
  }
  // The two 16-bit types have one rate on all recent GPUs.
  double& fp16 = gpu.peaks.flop_rates[index_of(Precision::Fp16)];
  double& bf16 = gpu.peaks.flop_rates[index_of(Precision::Bf16)];
  if (!was_known && fp16 * bf16 == 0) fp16 = bf16 = fp16 + bf16;
  gpu.peaks.source = was_known ? "your figures and " + gpu.peaks.source : "your figures";
  if (!was_known) gpu.peaks.name = device.name.empty() ? "the GPU" : device.name;
  if (!gpu.peaks.is_known()) return {{}, gpu.note + " Your figures lack its bandwidth."};
  return {gpu.peaks, was_known ? gpu.note : ""};
}

std::vector<std::pair<std::string, GivenLimits>>& gpu_rules() {
  static std::vector<std::pair<std::string, GivenLimits>> rules;
  return rules;
}

}  // namespace

ChosenGpu choose_gpu(const Device& device, std::string_view given) {
  ChosenGpu gpu = recognised_gpu(device);
  const auto rule = std::ranges::find_if(
      gpu_rules(), [&](const auto& each) { return contains(to_lower(device.name), each.first); });
  if (rule != gpu_rules().end()) gpu = with_limits(gpu, device, rule->second);
  return with_limits(gpu, device, parse_limits(given));
}

std::vector<GpuKind> gpu_kinds(const Run& run, std::string_view given) {
  std::map<MaybeInteger, const Device*> devices;
  for (const Device& device : run.devices) devices.emplace(device.index, &device);
  // ROCm numbers its events' devices apart from its list of them. If all are alike, no matter.
  const auto is_like_first = [&](const Device& each) { return each.name == run.devices[0].name; };
  const Device unknown;
  const Device* other = !run.devices.empty() && std::ranges::all_of(run.devices, is_like_first)
                            ? run.devices.data()
                            : &unknown;
  std::vector<GpuKind> kinds;
  std::map<const Device*, std::size_t> kind_of;
  for (auto& [process, streams] : streams_by_gpu(*run.timeline)) {
    const auto listed = devices.find(run.timeline->processes[index_of(process)].device);
    const auto [kind, is_new] =
        kind_of.try_emplace(listed == devices.end() ? other : listed->second);
    if (is_new) {
      const ChosenGpu gpu = choose_gpu(*kind->first, given);
      kind->second =
          static_cast<std::size_t>(std::ranges::find(kinds, gpu, &GpuKind::gpu) - kinds.begin());
      if (kind->second == kinds.size()) kinds.push_back({gpu});
    }
    kinds[kind->second].streams.push_back(std::move(streams));
  }
  return kinds;
}

void check_gpu_limits(std::string_view given) {
  parse_limits(given);
}

void set_gpu_rules(std::string_view text) {
  std::vector<std::pair<std::string, GivenLimits>> rules;
  std::istringstream lines{std::string(text)};
  int number = 1;
  for (std::string whole; std::getline(lines, whole); ++number) {
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    try {
      const std::size_t arrow = line.find("->");
      if (arrow == std::string_view::npos || arrow == 0 || line.ends_with("->"))
        throw Error("a rule is written as NAME -> LIMITS");
      rules.emplace_back(to_lower(trim(line.substr(0, arrow))),
                         parse_limits(line.substr(arrow + 2)));
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  gpu_rules() = std::move(rules);
}

bool has_gpu_rules() {
  return !gpu_rules().empty();
}

}  // namespace warpsight
