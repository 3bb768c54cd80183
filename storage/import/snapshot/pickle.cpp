#include "storage/import/snapshot/pickle.h"

#include "base/error.h"

namespace warpsight::pickle {
namespace {

// How often each item may be gone through.
constexpr std::uint64_t kVisitsOfAnItem = 2;
constexpr std::size_t kKeysOfASmallDict = 32;

}  // namespace

Value Store::new_container(Value::Is is) {
  if (containers_.empty()) sequences_.intern("");
  containers_.push_back({});
  return {is, containers_.size() - 1};
}

Items Store::sequence(const Container& container) const {
  return container.values == Container::kGrown
             ? Items(grown_[container.sequence])
             : Items(sequences_[id_at<StringId>(container.sequence)]);
}

std::vector<Value>& Store::grow(Value container) {
  Container& found = containers_[container.index()];
  if (found.values == Container::kGrown) return grown_[found.sequence];
  const Items so_far = sequence(found);
  std::vector<Value>& all = grown_.emplace_back();
  for (std::size_t i = 0; i < so_far.size(); ++i) {
    all.push_back(so_far[i]);
    if (container.is() == Value::Is::Dict) all.push_back(values_[found.values + i]);
  }
  found = {grown_.size() - 1, Container::kGrown};
  return all;
}

void Store::append(Value list, std::span<const Value> items) {
  if (list.is() != Value::Is::List) throw Error("it appends to something that is no list");
  allowance_ += kVisitsOfAnItem * items.size();
  Container& found = containers_[list.index()];
  if (found.sequence == 0 && found.values == 0) {
    found.sequence = index_of(sequences_.intern(Items(items).bytes()));
  } else {
    std::vector<Value>& all = grow(list);
    all.insert(all.end(), items.begin(), items.end());
  }
}

void Store::set_items(Value dict, std::span<const Value> pairs) {
  if (dict.is() != Value::Is::Dict) throw Error("it sets items of something that is no dict");
  if (pairs.size() % 2 != 0) throw Error("it has a key with no value");
  if (pairs.size() > 2 * kKeysOfASmallDict) allowance_ += kKeysOfASmallDict * pairs.size();
  Container& found = containers_[dict.index()];
  if (found.sequence != 0 || found.values != 0) {
    std::vector<Value>& all = grow(dict);
    all.insert(all.end(), pairs.begin(), pairs.end());
    return;
  }
  if (pairs.empty()) return;
  found.values = values_.size();
  bool are_last_keys = keys_.size() == pairs.size() / 2;
  keys_.resize(pairs.size() / 2);
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    are_last_keys &= keys_[i] == pairs[2 * i];
    keys_[i] = pairs[2 * i];
    values_.push_back(pairs[2 * i + 1]);
  }
  if (!are_last_keys) last_keys_ = index_of(sequences_.intern(Items(keys_).bytes()));
  found.sequence = last_keys_;
}

std::string_view Store::text(Value value) const {
  return value.is() == Value::Is::Text ? texts_[id_at<StringId>(value.index())] : "";
}

Value Store::key(std::string_view name) const {
  const std::optional<StringId> found = texts_.find(name);
  return found ? Value(Value::Is::Text, index_of(*found)) : Value(Value::Is::Other, 1);
}

std::size_t Store::content_of(Value list) const {
  if (list.is() != Value::Is::List) return 0;
  const Container& found = containers_[list.index()];
  return found.sequence + (found.values == Container::kGrown ? sequences_.size() : 0);
}

void Store::spend(std::size_t items) {
  if (items > allowance_)
    throw Error("it refers to the same lists or dicts again and again, which no snapshot does");
  allowance_ -= items;
}

Items Store::items(Value list) {
  if (list.is() != Value::Is::List) return {};
  const Items found = sequence(containers_[list.index()]);
  spend(found.size());
  return found;
}

Value Store::at(Value dict, Value key) {
  if (dict.is() != Value::Is::Dict) return {};
  const Container& found = containers_[dict.index()];
  const Items keys = sequence(found);
  const bool is_grown = found.values == Container::kGrown;
  const std::size_t stride = is_grown ? 2 : 1;
  if (keys.size() > stride * kKeysOfASmallDict) spend(keys.size() / stride);
  // Of equal keys, the last counts.
  for (std::size_t end = keys.size(); end > 0; end -= stride) {
    if (keys[end - stride] == key)
      return is_grown ? keys[end - 1] : values_[found.values + end - 1];
  }
  return {};
}

}  // namespace warpsight::pickle
