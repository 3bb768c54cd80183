// Enters every CPython that starts, whatever its PYTHONPATH, its options and its sitecustomize.
//
// Python imports the built-in module _signal while it starts, once it can import from files and
// before it runs `site`. The function that makes that module is wrapped here.

#include <cstring>

// In a program that is not Python, these are null.
#pragma GCC visibility push(default)
extern "C" {
struct BuiltinModule {
  const char* name;
  void* (*make)();
};
// NOLINTBEGIN(readability-identifier-naming)
[[gnu::weak]] extern BuiltinModule* PyImport_Inittab;
[[gnu::weak]] const char* Py_GetVersion();
[[gnu::weak]] void* PyDict_New();
[[gnu::weak]] void* PyRun_StringFlags(const char*, int, void*, void*, void*);
[[gnu::weak]] void Py_DecRef(void*);
[[gnu::weak]] void PyErr_Clear();
// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop

namespace warpsight::preload {
namespace {

constexpr int kFileInput = 257;
constexpr const char* kEntry = R"(
import posix, sys
folder = posix.environ[b"WARPSIGHT_PYTHON_HOOKS"].decode(sys.getfilesystemencoding(), "surrogateescape")
sys.path.insert(0, folder)
try:
    import _warpsight
finally:
    del sys.path[0]
_warpsight.start_before_site()
)";

void* (*make_signal_module)() = nullptr;
bool has_entered = false;

void* enter_and_make_signal_module() {
  if (!has_entered) {
    has_entered = true;
    if (void* names = PyDict_New()) {
      Py_DecRef(PyRun_StringFlags(kEntry, kFileInput, names, names, nullptr));
      Py_DecRef(names);
    }
    // If PyTorch then runs without the hook, the recorder says so.
    PyErr_Clear();
  }
  return make_signal_module();
}

bool is_known_python() {
  if (&PyImport_Inittab == nullptr || Py_GetVersion == nullptr || PyDict_New == nullptr ||
      PyRun_StringFlags == nullptr || Py_DecRef == nullptr || PyErr_Clear == nullptr)
    return false;
  const char* version = Py_GetVersion();
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return strncmp(version, "3.", 2) == 0 && (version[2] >= '8' || is_digit(version[3]));
}

[[gnu::constructor]] void wrap_signal_module() {
  if (!is_known_python()) return;
  for (BuiltinModule* module = PyImport_Inittab; module->name != nullptr; ++module) {
    if (strcmp(module->name, "_signal") != 0 || module->make == nullptr) continue;
    make_signal_module = module->make;
    module->make = enter_and_make_signal_module;
    return;
  }
}

}  // namespace
}  // namespace warpsight::preload
