// What surrounds the kernels' bodies. Each function prints one stage, and completes its launch.
#pragma once

#include "context.hpp"
#include "kernels.hpp"
#include "writer.hpp"

namespace codegraph::detail {

/// A lane of a vector is a thread, and OpenMP shares the vectors among the cores.
void print_cpu_stage(const Context& context, const Stage& stage, Launch& launch, Writer& out);

/// What all the kernels of a stage are given.
void print_cpu_arguments(const Context& context, const Launch& launch, Writer& out);

/// A program that is a fold, whose launches these may replace.
void print_cpu_fold(const Context& context, Module& module, Writer& out);
void print_gpu_fold(const Context& context, Module& module, Writer& out);

/// What must follow stores that go around the cache.
std::string_view cpu_fence();

/// The definitions by which stages are shared among cores.
void print_cpu_teams(const Target& target, const Needs& needs, Writer& out);

/// The definitions by which a core runs tiles.
std::string_view cpu_tile_runner();

/// Runs all the steps, in one parallel region.
void print_cpu_entry(const Context& context, const Module& module, Writer& out);

/// Neighbouring threads touch neighbouring elements, in 16-byte pieces where they can.
void print_gpu_stage(const Context& context, const Stage& stage, Launch& launch, Writer& out);

/// The definitions that these CPU kernels need, and no others.
void print_cpu_prelude(const Target& target, const Needs& needs, Writer& out);

/// What a GPU kernel calls where a guard fails.
void print_gpu_guards(const Target& target, Writer& out);

}  // namespace codegraph::detail
