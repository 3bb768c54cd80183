#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// What can be wrong with an input. docs/reference/inputs.md says what they mean to the user.
enum class DiagnosticCode : std::uint8_t {
  Repaired,
  Truncated,
  Untimed,
  Unclosed,
  SuspectDuration,
  LaunchWithoutKernel,
  KernelWithoutLaunch,
  AmbiguousLaunch,
  Dropped,
  RowsCut,
  Note,
};

enum class Severity : std::uint8_t {
  Info,     // Usual for this kind of input, and the totals are right.
  Warning,  // Figures may be off.
};

std::string_view code_name(DiagnosticCode code);
std::optional<DiagnosticCode> diagnostic_code_named(std::string_view name);
Severity severity_of(DiagnosticCode code);
std::string_view severity_name(Severity severity);

struct Diagnostic {
  DiagnosticCode code = DiagnosticCode::Repaired;
  // One sentence with no count in it and no full stop: "Events have no time".
  std::string message;
  std::int64_t count = 0;
  // The first few: "line 12", "byte 4096" or an event's name.
  std::vector<std::string> places;

  bool operator==(const Diagnostic&) const = default;
};

// The trouble met in one run, with one entry for each kind and message.
class Diagnostics {
 public:
  static constexpr std::size_t kMaxPlaces = 5;

  void add(DiagnosticCode code, std::string_view message, std::string_view place = {},
           std::int64_t count = 1);
  void add(const Diagnostic& diagnostic);

  std::int64_t count(DiagnosticCode code) const;
  const std::vector<Diagnostic>& all() const { return all_; }
  bool operator==(const Diagnostics&) const = default;

 private:
  std::vector<Diagnostic> all_;
};

}  // namespace warpsight
