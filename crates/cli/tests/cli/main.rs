//! The binary, as its users meet it. One test program, so that it is linked once.

mod bad_input;
mod capture;
mod chrome_traces;
mod clocks;
mod comparison;
mod diagnoses;
mod fixture;
mod generations;
mod graphs;
mod manual;
mod memory;
mod names;
mod pass_logs;
mod paths;
mod pypto_builds;
mod recorded;
mod server;
mod support;
mod tables;
mod tilelang;
mod triton;
mod triton_properties;
mod tritonparse;
mod variations;
