//! Developer commands, run as `cargo xtask`.

mod bench;
mod conformance;
mod coverage;
mod differential;
mod grammar;
mod opcodes;
mod parallel;
mod round_trip;
mod suite;
mod test;
mod tools;
mod worker;

use std::process::ExitCode;

use clap::Parser;

/// shaderlift's developer commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Install the test tools that are missing, and run all tests
    Test(test::Test),
    /// Run piglit's OpenCL cases, and print a table of passes and of failures by cause
    Conformance(conformance::Conformance),
    /// Run random RDNA programs as lifted and as translated, and compare the results
    Differential(differential::Differential),
    /// Run every ALU opcode in each float mode, and compare the device with the interpreter
    Opcodes(opcodes::Opcodes),
    /// Compile GLSL or SPIR-V with RADV, translate that, and compare the results with the original's
    RoundTrip(round_trip::RoundTrip),
    /// Write docs/opcodes.md from the opcode table and the tests
    Coverage,
    /// Measure time and output size for each guest instruction, in a release build
    Bench(bench::Bench),
    /// Generate SPIR-V's numbers, capabilities and extensions from Khronos' grammar
    Grammar(grammar::Grammar),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Test(test) => test.execute(),
        Command::Conformance(conformance) => conformance.execute(),
        Command::Differential(differential) => differential.execute(),
        Command::Opcodes(opcodes) => opcodes.execute(),
        Command::RoundTrip(round_trip) => round_trip.execute(),
        Command::Coverage => coverage::write_page(),
        Command::Bench(bench) => bench.execute(),
        Command::Grammar(grammar) => grammar.execute(),
    };
    result.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
