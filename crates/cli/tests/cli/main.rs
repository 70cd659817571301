//! The binary, as its users meet it. One test program, so that it is linked once.

mod architecture;
mod array_files;
mod bad_input;
mod barriers;
mod bounds;
#[cfg(unix)]
mod capture;
mod checking;
mod chrome_traces;
mod clocks;
mod clusters;
mod comparison;
mod comparison_gate;
#[cfg(unix)]
mod compiled_aliases;
#[cfg(unix)]
mod compiled_order;
#[cfg(unix)]
mod compiled_properties;
mod compiling;
mod conditions;
mod constants;
mod cycles;
mod device;
mod diagnoses;
mod encodings;
mod exporting;
mod fixture;
#[cfg(unix)]
mod fuzzing;
mod gates;
mod generations;
mod gpu;
mod graphs;
mod instrumenting;
mod interface;
mod kernel_report;
#[cfg(unix)]
mod limits;
mod manual;
mod memory;
mod mismatches;
mod names;
mod newer_dumps;
mod operations;
#[cfg(target_os = "linux")]
mod outputs;
mod pass_logs;
mod paths;
mod private_data;
mod profiler_traces;
mod pypto_builds;
mod recorded;
mod reference;
mod running;
mod samples;
#[cfg(unix)]
mod scalars;
mod server;
mod snitch;
mod source_forms;
mod support;
mod tables;
mod tilelang;
mod triton;
mod triton_figures;
mod triton_properties;
mod tritonparse;
mod variations;
mod verifying;
mod verifying_cores;
mod verifying_models;
