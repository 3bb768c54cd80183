#pragma once

#include "analysis/kernels/kernel_profile.h"
#include "report/tables/columns.h"

// A kernel's profile in words and tables, for the window and for `warpsight kernel`.
namespace warpsight {

// A kernel's time and the spread of its launches. What is unknown says why.
std::vector<Attribute> kernel_facts(const KernelProfile& profile);
// Occupancy with what limits it, waves and FLOP/s. What is unknown says why.
std::vector<Attribute> use_of_gpu(const KernelVariant& variant);

// What a block takes of an SM, and how many blocks each of those would leave room for.
std::vector<Attribute> resources_of(const KernelVariant& variant);

// Of single launches of `run`, which the columns keep alive.
std::vector<ColumnOf<EventId>> launch_list_columns(const RunPtr& run);
std::vector<ColumnOf<KernelVariant>> variant_columns();
// The columns with these keys that some variant has, and the GPU only if there are several.
std::vector<ColumnOf<KernelVariant>> known_variant_columns(const KernelProfile& profile,
                                                           std::vector<std::string> keys);
std::vector<ColumnOf<KernelCaller>> caller_columns();
// The bins that hold a launch.
Grid histogram_grid(const KernelProfile& profile, const Timeline& timeline);
// The launches in up to ten equal spans of time.
Grid trend_grid(const KernelProfile& profile, const Timeline& timeline);

inline constexpr std::string_view kNoLaunches =
    "The source holds totals and not each launch, so there is no histogram, launch shape, "
    "occupancy "
    "or caller.";
inline constexpr std::string_view kNoPythonStack =
    "This launch has no Python stack. The autograd thread has none; for others, use record "
    "--stacks or "
    "with_stack=True.";
inline constexpr std::string_view kNcuAdvice =
    "Put your command in place of YOUR_PROGRAM. --launch-skip counts from the start of this "
    "profile, so add any launches that came before it.";
inline constexpr std::string_view kNoNcu = "Nsight Compute profiles NVIDIA GPUs only.";

}  // namespace warpsight
