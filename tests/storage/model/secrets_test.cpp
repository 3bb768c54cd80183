#include "storage/model/secrets.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"

namespace warpsight::test {
namespace {

TEST(Secrets, AreMaskedAndTheRestStays) {
  const std::string letters(34, 'a');
  const std::string with_known_tokens = "a hf_" + letters + " --k=sk-" + letters;
  for (const auto& [text, masked] : std::vector<std::pair<std::string, std::string>>{
           {"a --token=x --lr 3", "a --token=*** --lr 3"},
           {"a --password 'x y' b", "a --password '***' b"},
           {"a '--db-password=x y' b", "a '--db-password=***' b"},
           {"a --password \\\n  x b", "a --password \\\n  *** b"},
           {"HF_TOKEN=x PGPASSWORD=x OPENAI_KEY=x a",
            "HF_TOKEN=*** PGPASSWORD=*** OPENAI_KEY=*** a"},
           {"a model.apiKey=x HF_TOKEN_WRITE=x", "a model.apiKey=*** HF_TOKEN_WRITE=***"},
           {"sh -c 'export TOKEN=x; a --secret x'", "sh -c 'export TOKEN=***; a --secret ***'"},
           {"bash -lc 'TOKEN=x a \"b c\"'", "bash -lc 'TOKEN=*** a \"b c\"'"},
           {"cd a&&TOKEN=x&y b", "cd a&&TOKEN=*** b"},
           {"a https://me:x@y@host/p s3://k:x@b", "a https://me:***@host/p s3://k:***@b"},
           {"git clone https://x@host/r", "git clone https://***@host/r"},
           {"a 'http://h/p?n=1&access_token=x&sig=x&m=2'",
            "a 'http://h/p?n=1&access_token=***&sig=***&m=2'"},
           {"curl -H 'Authorization: Bearer x' -u me:x h",
            "curl -H 'Authorization: Bearer ***' -u me:*** h"},
           {"curl -H Authorization: Basic x h", "curl -H Authorization: Basic *** h"},
           {"a -H 'X-Api-Key: x'", "a -H 'X-Api-Key: ***'"},
           {R"(a '{"token": "x", "n": 1}' '{"api_key":"x","n":1}')",
            R"(a '{"token": "***", "n": 1}' '{"api_key":"***","n":1}')"},
           {R"sh(python -c 'login(token="x y", n=1); key = "x"')sh",
            R"sh(python -c 'login(token="***", n=1); key = "***"')sh"},
           {"wandb login x; docker login -u me -p x h",
            "wandb login ***; docker login -u me -p *** h"},
           {"vllm serve m --api-key x y --port 1", "vllm serve m --api-key *** *** --port 1"},
           {"a --api-keys x --opts LR 1 MODEL.TOKEN x N 2",
            "a --api-keys *** --opts LR 1 MODEL.TOKEN *** N 2"},
           {R"(python -c 'e["HF_TOKEN"]="x"; e["HF_TOKEN"] = "x"')",
            R"(python -c 'e["HF_TOKEN"]="***"; e["HF_TOKEN"] = "***"')"},
           {"echo x | docker login --password-stdin; mysql -px db; a -port",
            "echo *** | docker login --password-stdin; mysql -p*** db; a -port"},
           {with_known_tokens, "a *** --k=***"}}) {
    EXPECT_EQ(mask_secrets(text), masked);
    EXPECT_EQ(mask_secrets(masked), masked);
  }
}

TEST(Secrets, AreNotSeenWhereThereAreNone) {
  for (const char* text :
       {"a --max-tokens 128 --tokenizer x --tokens=5 --max_new_token 5 --token-budget 9",
        "a --eos-token '</s>' --pad_token=x --sort-key loss --forward-pass 2 --keys a",
        "TOKENIZERS_PARALLELISM=1 PWD=/a a --password-file p --token-path=t --no-auth b.py",
        "a --token $HF_TOKEN --password \"${PASS}\" --use_auth_token True --token --lr 3",
        "a -m hf_BertForMaskedLM sk-learn http://host:80/a@b ssh://git@host -p 80",
        "a --initializer_token toy; cat p | docker login --password-stdin",
        "it's \"time to first token: 5 ms, at::key::x\\"})
    EXPECT_EQ(mask_secrets(text), text);
}

std::string shell_literal(const std::string& word) {
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + '\'';
}

// Only the secret has a Z, so no part of it may be left.
RC_GTEST_PROP(Secrets, NoneSurvivesAnyDepthOfShells, ()) {
  const auto pieces =
      *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ZZ '\"\\=:;&$-/@")));
  const std::string secret = "Z" + pieces + "Z";
  const auto name = *rc::gen::element<std::string>("--token", "--api-key", "--db.password");
  std::string line = *rc::gen::element<std::string>(
      name + ' ' + shell_literal(secret), name + '=' + shell_literal(secret),
      shell_literal(name + '=' + secret), "HF_TOKEN=" + shell_literal(secret),
      shell_literal("Authorization: Bearer " + secret));
  line = "env " + line + " --max-tokens 128";
  for (int depth = *rc::gen::inRange(0, 4); depth > 0; --depth)
    line = "sh -c " + shell_literal(line);
  const std::string masked = mask_secrets(line);
  RC_LOG() << line << '\n' << masked;
  RC_ASSERT(!contains(masked, "Z"));
  RC_ASSERT(contains(masked, kMask));
  RC_ASSERT(contains(masked, " --max-tokens 128"));
  RC_ASSERT(!contains(mask_secrets_in_words({"sh", "-c", line})[2], "Z"));
}

RC_GTEST_PROP(Secrets, TextWithNoNameOfOneIsNeverChanged, ()) {
  const auto text =
      *rc::gen::container<std::string>(rc::gen::elementOf(std::string("xyc '\"\\=:;&?-\n")));
  RC_ASSERT(mask_secrets(text) == text);
}

}  // namespace
}  // namespace warpsight::test
