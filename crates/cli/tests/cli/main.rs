//! Tests of the program as a user runs it.

mod bad_input;
mod captures;
mod maxwell;
mod run;
mod translate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shaderlift_testkit::{Compiler, Guest, workspace_root};

/// An empty folder in which the program is run.
struct Folder(PathBuf);

struct Finished {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    /// Named after the test. It holds the example as `example.hsaco` and `canvas.txt`.
    fn new() -> Self {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let folder = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli").join(test));
        _ = fs::remove_dir_all(&folder.0);
        fs::create_dir_all(&folder.0).unwrap();
        folder.write("example.hsaco", example("mandelbrot.hsaco"));
        folder.write("canvas.txt", example("canvas.txt"));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn names(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(subfolder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs the program with these words as its arguments.
    fn run(&self, line: &str) -> Finished {
        self.run_with(line, |command| command)
    }

    fn run_without_device(&self, line: &str) -> Finished {
        self.run_with(line, |command| command.env("VK_DRIVER_FILES", self.0.join("no-driver.json")))
    }

    fn run_with(&self, line: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Finished {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderlift"));
        let output = adjust(command.args(line.split_whitespace()).current_dir(&self.0)).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { code: output.status.code(), stdout, stderr }
    }
}

impl Finished {
    /// Checks the exit code, and that standard error holds each of `parts`.
    #[track_caller]
    fn expect(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{parts:?} is not all in: {}", self.stderr);
        self
    }
}

fn example(name: &str) -> Vec<u8> {
    fs::read(workspace_root().join("examples").join(name)).unwrap()
}

/// The code object for OpenCL C that needs no library.
fn compile(source: &str) -> Vec<u8> {
    fs::read(Compiler::new().unwrap().opencl(source, &Guest::default(), false, &[]).unwrap().unwrap()).unwrap()
}
