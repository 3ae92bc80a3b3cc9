//! Prints what a round trip found.

use std::collections::BTreeMap;
use std::time::Duration;

use super::case::Case;
use super::check::Original;
use crate::worker::Failure;

const MODULES: [&str; 2] = ["specialised", "generic"];
/// The most names that are shown for one reason.
const NAMES: usize = 4;
const SLOW: Duration = Duration::from_secs(20);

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

    /// Says at once what is wrong, since a whole run takes minutes.
    pub fn announce(&self, name: &str, time: Duration) {
        let modules: Vec<_> = self.failures().map(|failure| failure.0).collect();
        match self.failures().next() {
            Some((_, failure)) => println!("FAIL {name} [{}]: {}", modules.join(", "), failure.brief()),
            None if time > SLOW => println!("slow {name}: {time:.0?}"),
            None => {}
        }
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
