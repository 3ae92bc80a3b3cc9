//! Prints what a run of the suite found.

use std::collections::BTreeMap;

use super::check::{Check, Outcome};
use crate::suite::Suite;

/// Takes the outcome of each check of each case of each program. Gives the number of cases that failed any.
pub fn print(suite: &Suite, checks: &[Check], outcomes: &[Vec<Vec<Outcome>>]) -> usize {
    let programs = suite.programs.iter().zip(outcomes);
    let rows: Vec<_> = programs
        .flat_map(|(program, outcomes)| program.cases.iter().zip(outcomes).map(move |row| (program, row.0, row.1)))
        .collect();

    let mut causes = BTreeMap::<&str, Vec<usize>>::new();
    let mut failed = 0;
    for (_, case, outcomes) in &rows {
        let mut failures = Vec::new();
        for (column, outcome) in outcomes.iter().enumerate() {
            if let Some(failure) = &outcome.failure {
                causes.entry(&failure.cause).or_insert_with(|| vec![0; checks.len()])[column] += 1;
                failures.push((checks[column].name(), failure.brief()));
            }
        }
        if let Some((_, detail)) = failures.first() {
            let names: Vec<_> = failures.iter().map(|failure| failure.0).collect();
            println!("FAIL {} ({}) [{}]: {detail}", case.name, case.kernel, names.join(", "));
            failed += 1;
        }
    }

    let line = |cells: Vec<String>, label: &str| {
        println!("{}  {label}", cells.iter().map(|cell| format!("{cell:>12}")).collect::<String>());
    };
    let passes = |column: usize| rows.iter().filter(|row| row.2[column].failure.is_none()).count();
    let share = |column| format!("{:.2}%", 100.0 * passes(column) as f64 / rows.len() as f64);
    line(checks.iter().map(|check| check.name().into()).collect(), "");
    line((0..checks.len()).map(|column| passes(column).to_string()).collect(), &format!("passed, of {}", rows.len()));
    line((0..checks.len()).map(share).collect(), "");
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.iter().copied().max()));
    for (cause, counts) in causes {
        line(counts.iter().map(usize::to_string).collect(), cause);
    }
    println!();
    for (reason, count) in &suite.left_out {
        println!("left out: {count:>4}  {reason}");
    }

    let mut times = BTreeMap::new();
    let mut divergent = BTreeMap::new();
    for (program, case, outcomes) in &rows {
        let kernel = (&program.object, &case.kernel);
        for outcome in *outcomes {
            // Only a kernel's first pipeline is sure to be compiled afresh.
            outcome.compile_time.inspect(|&time| _ = times.entry(kernel).or_insert(time));
            divergent.extend(outcome.needless_subgroup_operation.map(|has_one| (kernel, (has_one, &case.name))));
        }
    }
    let mut times: Vec<_> = times.into_values().collect();
    times.sort();
    if let Some(median) = times.get(times.len() / 2) {
        println!("median pipeline compile time: {median:.1?}, over {} kernels", times.len());
    }
    if checks.contains(&Check::Valid) {
        let free = divergent.values().filter(|(has_one, _)| !has_one).count();
        println!(
            "divergent kernels with no cross-lane instruction: {}, of which {free} have no subgroup operation",
            divergent.len()
        );
        for ((_, kernel), (_, case)) in divergent.iter().filter(|(_, (has_one, _))| *has_one) {
            println!("  has one: {case} ({kernel})");
        }
    } else {
        println!("spirv-val was not run");
    }
    failed
}
