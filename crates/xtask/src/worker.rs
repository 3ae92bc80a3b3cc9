//! Checks run in child processes, so that a panic, a hang or a driver's crash costs one case. A child is this same
//! command with `--worker`, and each message is a line of JSON.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shaderlift::rdna;
use shaderlift_vulkan::ReplayError;

/// Tells an answer from whatever a driver prints.
const ANSWER_MARK: &str = "answer: ";

pub type Environment = [(&'static str, OsString)];

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    /// What failures of the same kind share.
    pub cause: String,
    pub detail: String,
}

impl Failure {
    /// The start of the detail, on one line.
    pub fn brief(&self) -> String {
        const CHARACTERS: usize = 300;
        self.detail.replace('\n', " ").chars().take(CHARACTERS).collect()
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        const CAUSE_WORDS: usize = 16;
        let detail = format!("{error:#}");
        let replayed = || match error.downcast_ref() {
            Some(ReplayError::Translation(error)) => Some(error),
            _ => None,
        };
        let cause = match error.downcast_ref().or_else(replayed) {
            Some(shaderlift::Error::Rdna(rdna::Error::Instruction { text, cause, .. })) => {
                format!("{}: {cause}", text.split(' ').next().unwrap_or(text))
            }
            _ => {
                let is_particular =
                    |word: &str| word.trim_start_matches(['%', '[', '(', '\'', '$']).starts_with(char::is_numeric);
                let message = error.to_string();
                let words = message.lines().next().unwrap_or("").split(' ').take(CAUSE_WORDS);
                words.map(|word| if is_particular(word) { "_" } else { word }).collect::<Vec<_>>().join(" ")
            }
        };
        Self { cause, detail }
    }
}

/// The child's side. It makes a new state after a panic.
pub fn serve<S, Q: DeserializeOwned, A: Serialize>(
    new: impl Fn() -> S,
    answer: impl Fn(&mut S, Q) -> Result<A>,
) -> Result<()> {
    let mut state = new();
    for line in io::stdin().lines() {
        let request = serde_json::from_str(&line?)?;
        let answer = catch_unwind(AssertUnwindSafe(|| answer(&mut state, request))).unwrap_or_else(|panic| {
            state = new();
            let message = panic.downcast_ref().map(String::as_str).or(panic.downcast_ref().copied());
            Err(anyhow!("panic: {}", message.unwrap_or_default()))
        });
        println!("\n{ANSWER_MARK}{}", serde_json::to_string(&answer.map_err(Failure::from))?);
    }
    Ok(())
}

/// The parent's side. It starts a child when it has none.
#[derive(Default)]
pub struct Worker(Option<Process>);

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn ask<A: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<A, Failure> {
        let mut exchange = || {
            let mut process = self.0.take().map_or_else(|| Process::start(environment), Ok)?;
            let line = serde_json::to_string(request)? + "\n";
            process.child.stdin.as_mut().context("the worker has no input")?.write_all(line.as_bytes())?;
            let answer = match process.answers.recv_timeout(timeout) {
                Ok(answer) => answer,
                Err(RecvTimeoutError::Timeout) => bail!("no answer in time"),
                Err(RecvTimeoutError::Disconnected) => bail!("crash ({})", process.child.wait()?),
            };
            self.0 = Some(process);
            Ok(serde_json::from_str(&answer)?)
        };
        exchange()?
    }
}

impl Process {
    fn start(environment: &Environment) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).arg("--worker").envs(environment.iter().cloned());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().context("the worker has no output")?).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let mut answers =
                lines.map_while(Result::ok).filter_map(|line| Some(line.strip_prefix(ANSWER_MARK)?.into()));
            answers.try_for_each(|answer| sender.send(answer))
        });
        Ok(Self { child, answers })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
