//! `cargo xtask test`.

use anyhow::Result;

use crate::tools;

/// lavapipe has one lane for every 32 of these bits. The first is for the run of all tests.
const VECTOR_WIDTHS: [&str; 3] = ["256", "128", "512"];
const SAMPLE: &str = "100";
const OPCODE_KERNELS: &str = "8";
const RANDOM_PROGRAMS: &str = "40";

#[derive(clap::Args)]
pub struct Test {
    /// Run only `cargo test` with these arguments, and with the tools in reach
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Test {
    pub fn execute(&self) -> Result<()> {
        tools::system_packages()?;
        let environment = tools::environment()?;
        let cargo = || {
            let mut command = tools::cargo();
            command.envs(environment.iter().cloned());
            command
        };
        if !self.arguments.is_empty() {
            return tools::run(cargo().arg("test").args(&self.arguments));
        }

        // Naming the whole workspace each time keeps the features, and so the build, the same.
        for (round, width) in VECTOR_WIDTHS.into_iter().enumerate() {
            let selection = if round == 0 { &[][..] } else { &["--test", "run", "vulkan"] };
            tools::run(cargo().args(["test", "--workspace"]).args(selection).env("LP_NATIVE_VECTOR_WIDTH", width))?;
        }
        let targets = "host,minimal,soft-fma,random";
        tools::run(cargo().args(["xtask", "opcodes", "--target", targets, "--sample", OPCODE_KERNELS]))?;
        tools::run(cargo().args(["xtask", "differential", "--count", RANDOM_PROGRAMS]))?;
        tools::run(cargo().args(["xtask", "round-trip", "crates/xtask/shaders", "--validation-layer"]))?;
        let sample = ["xtask", "conformance", "--on", "lifted,both", "--validation-layer", "--sample", SAMPLE];
        tools::run(cargo().args(sample))
    }
}
