//! Prints what a round trip found.

use std::collections::BTreeMap;

use super::case::Case;
use super::check::Original;
use crate::worker::Failure;

const MODULES: [&str; 2] = ["specialised", "generic"];
/// The most names that are shown for one reason.
const NAMES: usize = 4;

/// What became of one capture.
pub struct Outcome {
    pub original: Original,
    /// For the specialised and the generic modules: whether they are valid, and then whether they match, if they ran.
    pub checks: [Result<Option<Result<(), Failure>>, Failure>; 2],
}

impl Outcome {
    fn failures(&self) -> impl Iterator<Item = (&'static str, &Failure)> {
        MODULES.into_iter().zip(&self.checks).filter_map(|(module, check)| match check {
            Err(failure) | Ok(Some(Err(failure))) => Some((module, failure)),
            _ => None,
        })
    }

    /// The columns of the table.
    fn counts(&self) -> [bool; 7] {
        let [specialised, generic] = self.checks.each_ref().map(|check| matches!(check, Ok(Some(Ok(())))));
        let (ran, varies) = (!matches!(self.original, Original::NotRun(_)), self.original == Original::Varies);
        [
            true,
            self.checks.iter().all(Result::is_ok),
            ran,
            varies,
            varies && specialised,
            varies && generic,
            varies && specialised && generic,
        ]
    }
}

/// Gives the number of captures that failed.
pub fn print(rows: &[(&Case, &Outcome)]) -> usize {
    let (mut table, mut causes, mut not_run) =
        (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (case, outcome) in rows {
        if let Some((_, failure)) = outcome.failures().next() {
            let modules: Vec<_> = outcome.failures().map(|failure| failure.0).collect();
            println!("FAIL {} [{}]: {}", case.name, modules.join(", "), failure.brief());
            causes.entry(failure.cause.clone()).or_default().push(case.name.clone());
        }
        if let Original::NotRun(reason) = &outcome.original {
            not_run.entry(reason.clone()).or_default().push(case.name.clone());
        }
        for kind in [Some(case.kind()), None] {
            let sums = table.entry((kind.is_none(), kind)).or_insert([0; 7]);
            sums.iter_mut().zip(outcome.counts()).for_each(|(sum, counts)| *sum += usize::from(counts));
        }
    }
    println!("\n| stage | captures | valid | ran | vary | specialised match | generic match | both match |");
    println!("|---|---|---|---|---|---|---|---|");
    for ((_, kind), sums) in table {
        println!("| {} | {} |", kind.unwrap_or("all"), sums.map(|sum| sum.to_string()).join(" | "));
    }
    println!();
    print_groups("failed", &causes);
    print_groups("not run", &not_run);
    causes.values().map(Vec::len).sum()
}

pub fn print_left_out(reasons: &BTreeMap<String, Vec<String>>) {
    print_groups("left out", reasons);
}

fn print_groups(label: &str, groups: &BTreeMap<String, Vec<String>>) {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    for (reason, names) in groups {
        let more = if names.len() > NAMES { ", …" } else { "" };
        println!("{label}: {:>4}  {reason} ({}{more})", names.len(), names[..names.len().min(NAMES)].join(", "));
    }
}
