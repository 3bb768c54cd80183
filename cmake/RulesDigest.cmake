# A script: writes OUTPUT, a source that defines a digest of the files listed in LIST.
file(STRINGS "${LIST}" files ENCODING UTF-8)
set(all "")
foreach(file IN LISTS files)
  file(SHA256 "${file}" digest)
  string(APPEND all "${digest}")
endforeach()
string(SHA256 digest "${all}")
file(WRITE "${OUTPUT}"
  "namespace warpsight { extern const char* const kRulesDigest = \"${digest}\"; }\n")
