#include "storage/model/secret_names.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text.h"

namespace warpsight {
namespace {

// Lists of words, with a space on both sides of each.
constexpr std::string_view kServices =
    " access account admin anthropic api app auth aws azure bearer client comet consumer db deploy"
    " encryption gh github gitlab hf hub huggingface license master mysql ngc openai private proxy"
    " redis secret service session signing ssh storage subscription user wandb ";
// What comes before "token" when that is a piece of a model's text.
constexpr std::string_view kBeforeModelToken =
    " audio begin blank bos class cls end eod eos eot first image initializer instance last mask "
    "max min multi"
    " new next num of pad padding per placeholder sep single special start stop think to unk"
    " video ";
constexpr std::string_view kBeforeOtherKey =
    " cache column data group image index input json label metric output partition primary prompt"
    " public sort target text ";
// "--password-file" says where the secret is.
constexpr std::string_view kAboutASecret =
    " dir env fd file id len length name path size stdin type ";

bool is_in(std::string_view list, const std::string& word) {
  return contains(list, ' ' + word + ' ');
}

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

// "--model.hfToken2" has "model", "hf" and "token".
std::vector<std::string> parts_of(std::string_view name) {
  std::vector<std::string> parts;
  char before = 0;
  for (const char c : name) {
    const bool continues = is_lower(c) ? is_lower(before) || is_upper(before) : is_upper(before);
    if (is_lower(c) || is_upper(c)) {
      if (!continues) parts.emplace_back();
      parts.back() += to_lower({&c, 1});
    }
    before = c;
  }
  return parts;
}

bool ends_as_a_password(const std::string& part) {
  constexpr std::array kEndings = {"password",  "passwd",    "passphrase",  "secret",
                                   "apikey",    "accesskey", "secretkey",   "privatekey",
                                   "authtoken", "apitoken",  "accesstoken", "hftoken"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return part.ends_with(ending); });
}

}  // namespace

bool names_a_secret(std::string_view name) {
  const std::vector<std::string> parts = parts_of(name);
  if (parts.empty() || parts[0] == "no" || is_in(kAboutASecret, parts.back())) return false;
  if (std::ranges::any_of(parts, ends_as_a_password)) return true;
  const bool is_variable = std::ranges::none_of(name, is_lower);
  // HF_TOKEN_WRITE
  for (std::size_t i = 1; is_variable && i < parts.size(); ++i) {
    if (is_in(" token key ", parts[i]) && is_in(kServices, parts[i - 1])) return true;
  }
  const std::string& last = parts.back();
  if (last == "keys")
    return parts.size() > 1 && is_in(" access api secret ", parts[parts.size() - 2]);
  if (is_in(" auth authorization bearer cookie credential credentials jwt ", last)) return true;
  if (parts.size() == 1) return is_in(" token key pass pwd ", last) && name != "PWD";
  const std::string& before = parts[parts.size() - 2];
  if (last == "token") return !is_in(kBeforeModelToken, before);
  if (last == "key" && is_in(kBeforeOtherKey, before)) return false;
  return is_in(" key pass pat pw pwd ", last) && (is_variable || is_in(kServices, before));
}

std::size_t known_token_length(std::string_view text) {
  struct Family {
    std::string_view prefix;
    std::size_t shortest;          // After the prefix. It spares names such as hf_BertLarge.
    std::string_view punctuation;  // Besides letters and digits.
  };
  constexpr std::array<Family, 17> kFamilies = {{{"hf_", 30, ""},
                                                 {"ghp_", 20, ""},
                                                 {"gho_", 20, ""},
                                                 {"ghs_", 20, ""},
                                                 {"ghu_", 20, ""},
                                                 {"github_pat_", 20, "_"},
                                                 {"glpat-", 20, "_-"},
                                                 {"sk-", 20, "_-"},
                                                 {"xoxb-", 20, "-"},
                                                 {"xoxp-", 20, "-"},
                                                 {"AKIA", 16, ""},
                                                 {"ASIA", 16, ""},
                                                 {"AIza", 30, "_-"},
                                                 {"nvapi-", 30, "_-"},
                                                 {"pypi-Ag", 30, "_-"},
                                                 {"wandb_v1_", 20, "_"},
                                                 {"eyJ", 30, "_-."}}};
  for (const Family& family : kFamilies) {
    if (!text.starts_with(family.prefix)) continue;
    const auto end = std::ranges::find_if_not(text.substr(family.prefix.size()), [&](char c) {
      return is_lower(c) || is_upper(c) || is_digit(c) || contains(family.punctuation, {&c, 1});
    });
    const auto length = static_cast<std::size_t>(end - text.begin());
    if (length >= family.prefix.size() + family.shortest) return length;
  }
  return 0;
}

}  // namespace warpsight
